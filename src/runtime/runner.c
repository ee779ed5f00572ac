#include "runtime/runner.h"

#include "kernels/fail.h"

#include <errno.h>
#include <linux/dma-buf.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* How many members of one frame a thread runs in a row, before the other frames get a turn. */
enum { MEMBERS_A_TURN = 16 };

static int sync_dma_buf(const bg_scheduler_settings *settings, int fd, uint64_t flags) {
    if (settings->sync)
        return settings->sync(settings->context, fd, flags);
    return ioctl(fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){flags});
}

/* Opens or closes access for reading, as only inputs can be dma-bufs. */
static bool sync_port(const bg_runner *runner, bg_job *job, uint32_t port, uint64_t edge) {
    bg_result *result = &job->result;
    while (sync_dma_buf(&runner->settings, result->buffers[port].fd, edge | DMA_BUF_SYNC_READ) !=
           0) {
        if (errno == EINTR || errno == EAGAIN)
            continue;

        if (result->status == BG_OK)
            result->status = BG_FAIL(&result->error, BG_ERROR_SYSTEM,
                                     "cannot sync the dma-buf of port %u (errno %d)", port, errno);
        return false;
    }
    return true;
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
    if (runner->head)
        runner->tail->next = task;
    else
        runner->head = task;
    runner->tail = task;
    BG_COUNT(runner, queue_operations, 1);

    if (runner->settings.dispatch == BG_QUEUED)
        bg_runner_wake(runner);
}

void bg_runner_submit(bg_runner *runner, bg_job *job) {
    job->unfinished = runner->graph->member_count;
    for (uint32_t m = 0; m < runner->graph->member_count; m++) {
        job->tasks[m] = (bg_task){
            .job = job, .member = m, .waiting_for = runner->graph->members[m].after_count};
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
    const bg_call call = {.loans = loans,
                          .tag = result->tag,
                          .stream = task->job->stream,
                          .argument = member->argument};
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

/* Called under the lock, and lets go of it while the member runs. A frame keeps its first error. */
static void run_task(bg_runner *runner, const bg_task *task) {
    bg_job *job = task->job;
    bg_error error;
    error.message[0] = '\0';

    pthread_mutex_unlock(&runner->lock);
    BG_PROBE(job, BG_MOMENT(task->member, BG_STARTED));
    const bg_status status = invoke(runner, task, &error);
    pthread_mutex_lock(&runner->lock);

    if (status != BG_OK && job->result.status == BG_OK) {
        job->result.status = status;
        job->result.error = error;
    }
}

void bg_runner_step(bg_runner *runner) {
    bg_task *task = runner->head;
    bg_job *job = task->job;
    runner->head = task->next;
    BG_COUNT(runner, queue_operations, 1);

    /* After a failure the frame's members are only completed, so that it still retires. */
    int left_in_turn = runner->settings.dispatch == BG_CONTINUATION ? MEMBERS_A_TURN : 1;
    while (task) {
        if (job->result.status == BG_OK)
            run_task(runner, task);
        left_in_turn--;
        task = complete(runner, task, left_in_turn > 0);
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

/* Turns each member's list of what it waits for into lists of what waits for it. */
static bool index_dependants(bg_runner *runner) {
    const bg_member *members = runner->graph->members;
    const uint32_t count = runner->graph->member_count;
    uint32_t *first = runner->first_dependant = calloc(count + 1, sizeof *first);
    if (!first)
        return false;

    /* first[m] becomes the end of m's list. */
    for (uint32_t m = 0; m < count; m++)
        for (uint32_t i = 0; i < members[m].after_count; i++)
            first[members[m].after[i]]++;
    for (uint32_t m = 0; m < count; m++)
        first[m + 1] += first[m];

    runner->dependants = calloc(first[count] + 1, sizeof *runner->dependants);
    if (!runner->dependants)
        return false;

    /* Each list is filled from its end, which leaves first[m] at its start. */
    for (uint32_t m = count; m-- > 0;)
        for (uint32_t i = 0; i < members[m].after_count; i++)
            runner->dependants[--first[members[m].after[i]]] = m;
    return true;
}

/* A worker that was still starting would compete with the first frames. */
static void await_idle_workers(bg_runner *runner) {
    pthread_mutex_lock(&runner->lock);
    while (runner->idle < runner->started) {
        pthread_mutex_unlock(&runner->lock);
        sched_yield();
        pthread_mutex_lock(&runner->lock);
    }
    pthread_mutex_unlock(&runner->lock);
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

    await_idle_workers(runner);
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
