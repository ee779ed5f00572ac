#include "runtime/scheduler.h"

#include "kernels/fail.h"
#include "runtime/runner.h"

#include <stdlib.h>

enum { LINE = 64 };

/* A stream's share of the pool: a ring of `depth` jobs, and how many frames have passed each point.
 */
typedef struct {
    bg_job *jobs;
    uint64_t admitted, finished, handed_out, released;
    pthread_cond_t changed;
    uint32_t sleepers;
} stream_pool;

struct bg_scheduler {
    bg_runner runner; /* first, so that finish() finds the scheduler */
    stream_pool *streams;
    bg_job *jobs;
    size_t job_count;
};

static bg_job *job_at(const bg_scheduler *scheduler, const stream_pool *stream, uint64_t position) {
    return &stream->jobs[position % scheduler->runner.settings.depth];
}

static void announce(stream_pool *stream) {
    if (stream->sleepers > 0)
        pthread_cond_broadcast(&stream->changed);
}

/* Returns false once `deadline` has passed. */
static bool sleep_until(bg_scheduler *scheduler, stream_pool *stream, int64_t deadline) {
    struct timespec until = bg_timespec(deadline);
    stream->sleepers++;
    int outcome = deadline == BG_FOREVER
                      ? pthread_cond_wait(&stream->changed, &scheduler->runner.lock)
                      : pthread_cond_clockwait(&stream->changed, &scheduler->runner.lock,
                                               CLOCK_MONOTONIC, &until);
    stream->sleepers--;
    BG_COUNT(&scheduler->runner, wake_ups, 1);
    return outcome == 0;
}

static int64_t deadline_after(int64_t timeout_ns) {
    return timeout_ns == BG_FOREVER ? BG_FOREVER : bg_now_ns() + timeout_ns;
}

static void finish(bg_runner *runner, bg_job *retired) {
    bg_scheduler *scheduler = (bg_scheduler *)runner;
    stream_pool *stream = &scheduler->streams[retired->stream];
    for (; stream->finished < stream->admitted; stream->finished++) {
        bg_job *job = job_at(scheduler, stream, stream->finished);
        if (!job->retired)
            break;
        job->retired = false;
        job->result.edges[BG_STAGE_END] = bg_runner_stamp(runner, job->result.tag, BG_STAGE_END);
    }
    announce(stream);
}

static bg_job *acquire(bg_scheduler *scheduler, stream_pool *stream, int64_t deadline) {
    const uint32_t depth = scheduler->runner.settings.depth;
    pthread_mutex_lock(&scheduler->runner.lock);
    while (stream->admitted - stream->released == depth &&
           sleep_until(scheduler, stream, deadline)) {
    }
    bg_job *job = stream->admitted - stream->released < depth
                      ? job_at(scheduler, stream, stream->admitted++)
                      : NULL;
    pthread_mutex_unlock(&scheduler->runner.lock);
    return job;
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

/* Returns with the lock held if the frame was admitted. */
static bool admit(bg_scheduler *scheduler, const bg_submission *frame, int64_t timeout_ns) {
    bg_runner *runner = &scheduler->runner;
    int64_t begin = bg_runner_stamp(runner, frame->tag, BG_STAGE_BEGIN);
    bg_job *job =
        acquire(scheduler, &scheduler->streams[frame->stream], deadline_after(timeout_ns));
    if (!job)
        return false;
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
    return true;
}

/* Takes the lock held, and lets go of it. */
static const bg_result *await(bg_scheduler *scheduler, stream_pool *stream, int64_t deadline) {
    bg_runner *runner = &scheduler->runner;
    const bool helps = runner->settings.dispatch == BG_CONTINUATION;
    for (bool in_time = true; in_time && stream->handed_out == stream->finished;) {
        if (helps && runner->head) {
            bg_runner_step(runner);
            in_time = deadline == BG_FOREVER || bg_now_ns() < deadline;
        } else {
            in_time = sleep_until(scheduler, stream, deadline);
        }
    }
    bg_job *job = stream->handed_out < stream->finished
                      ? job_at(scheduler, stream, stream->handed_out++)
                      : NULL;
    if (helps)
        bg_runner_wake(runner);
    pthread_mutex_unlock(&runner->lock);
    return job ? &job->result : NULL;
}

bg_status bg_scheduler_submit(bg_scheduler *scheduler, const bg_submission *frame,
                              int64_t timeout_ns) {
    if (!admit(scheduler, frame, timeout_ns))
        return BG_ERROR_TIMEOUT;
    if (scheduler->runner.settings.dispatch == BG_CONTINUATION)
        bg_runner_wake(&scheduler->runner);
    pthread_mutex_unlock(&scheduler->runner.lock);
    return BG_OK;
}

const bg_result *bg_scheduler_wait(bg_scheduler *scheduler, uint32_t stream, int64_t timeout_ns) {
    pthread_mutex_lock(&scheduler->runner.lock);
    return await(scheduler, &scheduler->streams[stream], deadline_after(timeout_ns));
}

const bg_result *bg_scheduler_run(bg_scheduler *scheduler, const bg_submission *frame) {
    return admit(scheduler, frame, BG_FOREVER)
               ? await(scheduler, &scheduler->streams[frame->stream], BG_FOREVER)
               : NULL;
}

void bg_scheduler_release(bg_scheduler *scheduler, uint32_t stream) {
    stream_pool *pool = &scheduler->streams[stream];
    pthread_mutex_lock(&scheduler->runner.lock);
    pool->released += pool->released < pool->handed_out;
    announce(pool);
    pthread_mutex_unlock(&scheduler->runner.lock);
}

const bg_counters *bg_scheduler_counters(const bg_scheduler *scheduler) {
    return &scheduler->runner.counters;
}

static bool furnish(bg_job *job, const bg_graph *graph) {
    const size_t moments = BG_MOMENTS(graph->member_count);
    job->tasks = calloc(graph->member_count, sizeof *job->tasks);
    job->result.moments = moments ? calloc(moments, sizeof *job->result.moments) : NULL;
    bg_buffer *buffers = job->result.buffers = calloc(graph->port_count + 1, sizeof *buffers);
    if (!job->tasks || !buffers || (moments && !job->result.moments))
        return false;
    for (uint32_t port = 0; port < graph->port_count; port++) {
        buffers[port].size = graph->ports[port].size;
        if (graph->ports[port].kind != BG_PORT_INPUT &&
            posix_memalign(&buffers[port].data, LINE, buffers[port].size) != 0)
            return false;
    }
    return true;
}

static bool fill_pool(bg_scheduler *scheduler) {
    const bg_scheduler_settings *settings = &scheduler->runner.settings;
    scheduler->streams = calloc(settings->streams, sizeof *scheduler->streams);
    scheduler->jobs = calloc((size_t)settings->streams * settings->depth, sizeof *scheduler->jobs);
    if (!scheduler->streams || !scheduler->jobs)
        return false;
    for (uint32_t s = 0; s < settings->streams; s++) {
        scheduler->streams[s] = (stream_pool){.jobs = scheduler->jobs + scheduler->job_count,
                                              .changed = PTHREAD_COND_INITIALIZER};
        for (uint32_t i = 0; i < settings->depth; i++) {
            bg_job *job = &scheduler->streams[s].jobs[i];
            job->stream = s;
            job->slot = (uint32_t)scheduler->job_count++;
            if (!furnish(job, scheduler->runner.graph))
                return false;
        }
    }
    return true;
}

bg_status bg_scheduler_create(const bg_graph *graph, const bg_scheduler_settings *settings,
                              bg_scheduler **scheduler, bg_error *error) {
    *scheduler = NULL;
    if (settings->workers == 0 || settings->streams == 0 || settings->depth == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a scheduler needs a worker, a stream and a depth");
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
    if (status == BG_OK)
        *scheduler = created;
    else
        bg_scheduler_destroy(created);
    return status;
}

void bg_scheduler_destroy(bg_scheduler *scheduler) {
    if (!scheduler)
        return;
    const bg_graph *graph = scheduler->runner.graph;
    bg_runner_stop(&scheduler->runner);
    for (size_t i = 0; i < scheduler->job_count; i++) {
        bg_job *job = &scheduler->jobs[i];
        for (uint32_t port = 0; job->result.buffers && port < graph->port_count; port++)
            if (graph->ports[port].kind != BG_PORT_INPUT)
                free(job->result.buffers[port].data);
        free(job->result.buffers);
        free(job->result.moments);
        free(job->tasks);
    }
    free(scheduler->jobs);
    free(scheduler->streams);
    free(scheduler);
}
