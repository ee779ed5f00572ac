#include "runtime/runner.h"

#include "kernels/fail.h"

#include <errno.h>
#include <linux/dma-buf.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* Members of one frame that a thread runs in a row before that frame goes to the back of the queue.
 */
enum { TURN = 16 };

static bool sync_port(const bg_runner *runner, bg_job *job, uint32_t port, uint64_t edge) {
    const bg_scheduler_settings *settings = &runner->settings;
    int fd = job->result.buffers[port].fd, outcome;
    struct dma_buf_sync sync = {edge | DMA_BUF_SYNC_READ}; /* only inputs can be dma-bufs */
    do
        outcome = settings->sync ? settings->sync(settings->context, fd, sync.flags)
                                 : ioctl(fd, DMA_BUF_IOCTL_SYNC, &sync);
    while (outcome != 0 && (errno == EINTR || errno == EAGAIN));
    if (outcome != 0 && job->result.status == BG_OK)
        job->result.status = BG_FAIL(&job->result.error, BG_ERROR_SYSTEM,
                                     "cannot sync the dma-buf of port %u (errno %d)", port, errno);
    return outcome == 0;
}

void bg_runner_open(bg_runner *runner, bg_job *job) {
    for (uint32_t port = 0; port < runner->graph->port_count && job->result.status == BG_OK; port++)
        if (job->result.buffers[port].is_dma_buf &&
            sync_port(runner, job, port, DMA_BUF_SYNC_START)) {
            job->synced |= 1ull << port;
            BG_COUNT(runner, imports, 1);
        }
}

static void retire(bg_runner *runner, bg_job *job) {
    for (; job->synced; job->synced &= job->synced - 1)
        sync_port(runner, job, (uint32_t)__builtin_ctzll(job->synced), DMA_BUF_SYNC_END);
    BG_PROBE(job, BG_RETIRED);
    if (runner->settings.release_input)
        runner->settings.release_input(runner->settings.context, job->result.tag);
    BG_PROBE(job, BG_RELEASED);
}

void bg_runner_wake(bg_runner *runner) {
    if (!runner->head || runner->idle == 0)
        return;
    BG_COUNT(runner, wake_ups, 1);
    pthread_cond_signal(&runner->has_work);
}

static void enqueue(bg_runner *runner, bg_task *task) {
    task->next = NULL;
    *(runner->head ? &runner->tail->next : &runner->head) = task;
    runner->tail = task;
    BG_COUNT(runner, queue_operations, 1);
    if (runner->settings.dispatch == BG_QUEUED)
        bg_runner_wake(runner);
}

void bg_runner_submit(bg_runner *runner, bg_job *job) {
    job->unfinished = runner->graph->member_count;
    for (uint32_t m = 0; m < runner->graph->member_count; m++) {
        job->tasks[m] = (bg_task){job, NULL, m, runner->graph->members[m].after_count};
        if (job->tasks[m].waiting_for > 0)
            continue;
        BG_PROBE(job, BG_MOMENT(m, BG_ENQUEUED));
        enqueue(runner, &job->tasks[m]);
    }
}

static bg_status invoke(bg_runner *runner, const bg_task *task, bg_error *error) {
    const bg_member *member = &runner->graph->members[task->member];
    bg_result *result = &task->job->result;
    bg_buffer loans[BG_MAX_PORTS];
    for (uint32_t i = 0; i < member->use_count; i++)
        loans[i] = result->buffers[member->uses[i].port];
    const bg_call call = {loans, result->tag, task->job->stream, member->argument};
    BG_COUNT(runner, copied_bytes, member->copies);

    BG_PROBE(task->job, BG_MOMENT(task->member, BG_BEGUN));
    if (task->member == runner->graph->backend_first)
        result->edges[BG_BACKEND_BEGIN] = bg_runner_stamp(runner, result->tag, BG_BACKEND_BEGIN);
    bg_status status = member->run(member->context, &call, error);
    if (task->member == runner->graph->backend_last) {
        result->edges[BG_BACKEND_END] = bg_runner_stamp(runner, result->tag, BG_BACKEND_END);
        result->cpu = sched_getcpu();
    }
    BG_PROBE(task->job, BG_MOMENT(task->member, BG_ENDED));
    return status;
}

/* Makes the task's dependants ready. If `may_keep`, the first is returned in place of being queued;
 * it runs from the caller's loop, never from here, so a chain of any length takes no stack. */
static bg_task *complete(bg_runner *runner, const bg_task *task, bool may_keep) {
    bg_task *kept = NULL;
    for (uint32_t i = runner->first_dependant[task->member];
         i < runner->first_dependant[task->member + 1]; i++) {
        bg_task *dependant = &task->job->tasks[runner->dependants[i]];
        if (--dependant->waiting_for > 0)
            continue;
        BG_PROBE(task->job, BG_MOMENT(dependant->member, BG_ENQUEUED));
        if (may_keep && !kept)
            kept = dependant;
        else
            enqueue(runner, dependant);
    }
    task->job->unfinished--;
    return kept;
}

void bg_runner_step(bg_runner *runner) {
    bg_task *task = runner->head;
    bg_job *job = task->job;
    runner->head = task->next;
    BG_COUNT(runner, queue_operations, 1);
    for (int left = runner->settings.dispatch == BG_CONTINUATION ? TURN : 1; task;) {
        if (job->result.status == BG_OK) {
            bg_error error;
            error.message[0] = '\0';
            pthread_mutex_unlock(&runner->lock);
            BG_PROBE(job, BG_MOMENT(task->member, BG_STARTED));
            bg_status status = invoke(runner, task, &error);
            pthread_mutex_lock(&runner->lock);
            if (status != BG_OK && job->result.status == BG_OK) {
                job->result.status = status;
                job->result.error = error;
            }
        }
        task = complete(runner, task, --left > 0);
    }
    if (job->unfinished > 0)
        return;
    pthread_mutex_unlock(&runner->lock);
    retire(runner, job);
    pthread_mutex_lock(&runner->lock);
    runner->finish(runner, job);
}

static void *work(void *argument) {
    bg_runner *runner = argument;
    pthread_mutex_lock(&runner->lock);
    while (runner->head || !runner->stopping) {
        if (runner->head) {
            bg_runner_step(runner);
            continue;
        }
        runner->idle++;
        pthread_cond_wait(&runner->has_work, &runner->lock);
        runner->idle--;
    }
    pthread_mutex_unlock(&runner->lock);
    return NULL;
}

static bool index_dependants(bg_runner *runner) {
    const bg_graph *graph = runner->graph;
    uint32_t *first = runner->first_dependant = calloc(graph->member_count + 2, sizeof *first);
    if (!first)
        return false;
    /* A counting sort, shifted by one place so that filling it leaves each start where it belongs.
     */
    for (uint32_t m = 0; m < graph->member_count; m++)
        for (uint32_t i = 0; i < graph->members[m].after_count; i++)
            first[graph->members[m].after[i] + 2]++;
    for (uint32_t m = 0; m < graph->member_count; m++)
        first[m + 2] += first[m + 1];
    runner->dependants = calloc(first[graph->member_count + 1] + 1, sizeof *runner->dependants);
    for (uint32_t m = 0; runner->dependants && m < graph->member_count; m++)
        for (uint32_t i = 0; i < graph->members[m].after_count; i++)
            runner->dependants[first[graph->members[m].after[i] + 1]++] = m;
    return runner->dependants != NULL;
}

bg_status bg_runner_start(bg_runner *runner, bg_error *error) {
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->has_work, NULL);
    runner->workers = calloc(runner->settings.workers, sizeof *runner->workers);
    if (!runner->workers || !index_dependants(runner))
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a runner");
    for (; runner->started < runner->settings.workers; runner->started++)
        if (pthread_create(&runner->workers[runner->started], NULL, work, runner) != 0)
            return BG_FAIL(error, BG_ERROR_SYSTEM, "cannot start %u workers",
                           runner->settings.workers);
    /* A worker that was still starting would compete with the first frames. */
    for (uint32_t asleep = 0; asleep < runner->started; sched_yield()) {
        pthread_mutex_lock(&runner->lock);
        asleep = runner->idle;
        pthread_mutex_unlock(&runner->lock);
    }
    return BG_OK;
}

void bg_runner_stop(bg_runner *runner) {
    pthread_mutex_lock(&runner->lock);
    runner->stopping = true;
    pthread_cond_broadcast(&runner->has_work);
    pthread_mutex_unlock(&runner->lock);
    for (uint32_t i = 0; i < runner->started; i++)
        pthread_join(runner->workers[i], NULL);
    pthread_cond_destroy(&runner->has_work);
    pthread_mutex_destroy(&runner->lock);
    free(runner->workers);
    free(runner->first_dependant);
    free(runner->dependants);
}
