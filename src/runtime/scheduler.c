#include "runtime/scheduler.h"

#include "kernels/fail.h"
#include "runtime/runner.h"

#include <stdlib.h>

enum { CACHE_LINE = 64 };

/* A stream's job goes round these states, in this order. */
typedef enum { FREE, RUNNING, FINISHED, HANDED_OUT } job_state;

typedef struct {
    bg_job job;
    job_state state;
    pthread_cond_t changed;
    uint32_t sleepers;
} stream_slot;

struct bg_scheduler {
    bg_runner runner; /* first, so that finish() finds the scheduler */
    stream_slot *streams;
};

static void set_state(stream_slot *stream, job_state state) {
    stream->state = state;
    if (stream->sleepers > 0)
        pthread_cond_broadcast(&stream->changed);
}

static void sleep_until_changed(bg_runner *runner, stream_slot *stream) {
    stream->sleepers++;
    pthread_cond_wait(&stream->changed, &runner->lock);
    stream->sleepers--;
    BG_COUNT(runner, wake_ups, 1);
}

static void finish(bg_runner *runner, bg_job *job) {
    bg_scheduler *scheduler = (bg_scheduler *)runner;
    job->result.edges[BG_STAGE_END] = bg_runner_stamp(runner, job->result.tag, BG_STAGE_END);
    set_state(&scheduler->streams[job->stream], FINISHED);
}

static bg_job *acquire(bg_runner *runner, stream_slot *stream) {
    pthread_mutex_lock(&runner->lock);
    while (stream->state != FREE)
        sleep_until_changed(runner, stream);
    stream->state = RUNNING;
    pthread_mutex_unlock(&runner->lock);
    return &stream->job;
}

static void bind_inputs(const bg_graph *graph, bg_result *result, const bg_buffer *input) {
    for (uint32_t port = 0; port < graph->port_count; port++) {
        if (graph->ports[port].kind != BG_PORT_INPUT)
            continue;
        if (!input->data || input->size < graph->ports[port].size)
            result->status =
                BG_FAIL(&result->error, BG_ERROR_BUFFER, "input port %u needs %zu bytes", port,
                        graph->ports[port].size);
        result->buffers[port] = *input++;
    }
}

/* Returns with the lock held. */
static void admit(bg_scheduler *scheduler, const bg_submission *frame) {
    bg_runner *runner = &scheduler->runner;
    const int64_t begin = bg_runner_stamp(runner, frame->tag, BG_STAGE_BEGIN);
    bg_job *job = acquire(runner, &scheduler->streams[frame->stream]);
    BG_PROBE(job, BG_ACQUIRED);

    bg_result *result = &job->result;
    result->tag = frame->tag;
    result->status = BG_OK;
    for (int edge = 0; edge < BG_EDGES; edge++)
        result->edges[edge] = begin;

    bind_inputs(runner->graph, result, frame->inputs);
    bg_runner_open(runner, job);
    BG_PROBE(job, BG_BOUND);

    pthread_mutex_lock(&runner->lock);
    bg_runner_submit(runner, job);
}

/* Called under the lock, and returns without it. */
static const bg_result *await(bg_runner *runner, stream_slot *stream) {
    const bool runs_members = runner->settings.dispatch == BG_CONTINUATION;
    while (stream->state != FINISHED) {
        if (runs_members && runner->head)
            bg_runner_step(runner);
        else
            sleep_until_changed(runner, stream);
    }
    stream->state = HANDED_OUT;

    if (runs_members)
        bg_runner_wake(runner);
    pthread_mutex_unlock(&runner->lock);
    return &stream->job.result;
}

void bg_scheduler_submit(bg_scheduler *scheduler, const bg_submission *frame) {
    admit(scheduler, frame);
    if (scheduler->runner.settings.dispatch == BG_CONTINUATION)
        bg_runner_wake(&scheduler->runner);
    pthread_mutex_unlock(&scheduler->runner.lock);
}

const bg_result *bg_scheduler_wait(bg_scheduler *scheduler, uint32_t stream) {
    pthread_mutex_lock(&scheduler->runner.lock);
    return await(&scheduler->runner, &scheduler->streams[stream]);
}

const bg_result *bg_scheduler_run(bg_scheduler *scheduler, const bg_submission *frame) {
    admit(scheduler, frame);
    return await(&scheduler->runner, &scheduler->streams[frame->stream]);
}

void bg_scheduler_release(bg_scheduler *scheduler, uint32_t stream) {
    pthread_mutex_lock(&scheduler->runner.lock);
    if (scheduler->streams[stream].state == HANDED_OUT)
        set_state(&scheduler->streams[stream], FREE);
    pthread_mutex_unlock(&scheduler->runner.lock);
}

const bg_counters *bg_scheduler_counters(const bg_scheduler *scheduler) {
    return &scheduler->runner.counters;
}

static bool allocate_job(bg_job *job, const bg_graph *graph) {
    const size_t moments = BG_MOMENTS(graph->member_count);
    job->tasks = calloc(graph->member_count, sizeof *job->tasks);
    job->result.moments = moments ? calloc(moments, sizeof *job->result.moments) : NULL;
    bg_buffer *buffers = job->result.buffers = calloc(graph->port_count + 1, sizeof *buffers);
    if (!job->tasks || !buffers || (moments && !job->result.moments))
        return false;

    for (uint32_t port = 0; port < graph->port_count; port++) {
        buffers[port].size = graph->ports[port].size;
        if (graph->ports[port].kind != BG_PORT_INPUT &&
            posix_memalign(&buffers[port].data, CACHE_LINE, buffers[port].size) != 0)
            return false;
    }
    return true;
}

static void free_job(bg_job *job, const bg_graph *graph) {
    for (uint32_t port = 0; job->result.buffers && port < graph->port_count; port++)
        if (graph->ports[port].kind != BG_PORT_INPUT)
            free(job->result.buffers[port].data);
    free(job->result.buffers);
    free(job->result.moments);
    free(job->tasks);
}

static bool fill_pool(bg_scheduler *scheduler) {
    const uint32_t streams = scheduler->runner.settings.streams;
    scheduler->streams = calloc(streams, sizeof *scheduler->streams);
    if (!scheduler->streams)
        return false;

    for (uint32_t s = 0; s < streams; s++) {
        scheduler->streams[s] = (stream_slot){.job.stream = s, .changed = PTHREAD_COND_INITIALIZER};
        if (!allocate_job(&scheduler->streams[s].job, scheduler->runner.graph))
            return false;
    }
    return true;
}

bg_status bg_scheduler_create(const bg_graph *graph, const bg_scheduler_settings *settings,
                              bg_scheduler **scheduler, bg_error *error) {
    *scheduler = NULL;
    if (settings->workers == 0 || settings->streams == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "a scheduler needs a worker and a stream");
    bg_status status = bg_graph_check(graph, error);
    if (status != BG_OK)
        return status;

    bg_scheduler *created = calloc(1, sizeof *created);
    if (!created)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a scheduler");
    created->runner.graph = graph;
    created->runner.settings = *settings;
    created->runner.finish = finish;

    status = bg_runner_start(&created->runner, error);
    if (status == BG_OK && !fill_pool(created))
        status = BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for the pool of %u streams",
                         settings->streams);
    if (status != BG_OK) {
        bg_scheduler_destroy(created);
        return status;
    }

    *scheduler = created;
    return BG_OK;
}

void bg_scheduler_destroy(bg_scheduler *scheduler) {
    if (!scheduler)
        return;

    bg_runner_stop(&scheduler->runner);
    for (uint32_t s = 0; scheduler->streams && s < scheduler->runner.settings.streams; s++)
        free_job(&scheduler->streams[s].job, scheduler->runner.graph);
    free(scheduler->streams);
    free(scheduler);
}
