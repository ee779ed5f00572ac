/* The runtime's rules, in both dispatch modes. Time is a counter that only the hooks advance, each
 * by its own power of ten, so a span's digits say exactly what it includes. */
#include "runtime/scheduler.h"
#include "tests/unit.h"

#include <errno.h>
#include <linux/dma-buf.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

enum {
    CONVERT = 1,
    DECODE = 10,
    BETWEEN = 100,
    PUBLISH = 1000,
    SYNC = 10000,
    RELEASE = 100000,
    ELSEWHERE = 1000000
};
enum { MEMBERS = 4, CHAIN = 10000 };

typedef struct {
    int value;
    int fails_at, stalls_at; /* a member's number from 1, or 0 */
    atomic_int ran, released;
} frame;

typedef struct {
    bg_scheduler_settings settings;
    bg_scheduler *scheduler;
    bg_member members[MEMBERS];
    bg_graph graph;
    atomic_llong now;
    atomic_int syncs, interruptions;
    uint64_t sync_flags[8];
    sem_t stalled, resume, admitted;
} bench;

static bg_status step(void *context, const bg_call *call, bg_error *error) {
    static const int costs[MEMBERS] = {CONVERT, DECODE, BETWEEN, PUBLISH};
    bench *b = context;
    frame *f = (frame *)call->tag;
    if (f->stalls_at == (int)call->argument + 1) {
        sem_post(&b->stalled);
        sem_wait(&b->resume);
    }
    b->now += costs[call->argument];
    f->ran++;
    *(int *)call->loans[1].data = *(const int *)call->loans[0].data + 1;
    memcpy(error->message, "as planned", sizeof "as planned");
    return f->fails_at == (int)call->argument + 1 ? BG_ERROR_ARGUMENT : BG_OK;
}

static int64_t read_clock(void *context) {
    return ((bench *)context)->now;
}

static void observe(void *context, const void *tag, bg_edge edge, int64_t ns) {
    (void)tag, (void)ns;
    if (edge == BG_STAGE_BEGIN)
        sem_post(&((bench *)context)->admitted);
}

static void release_input(void *context, const void *tag) {
    ((bench *)context)->now += RELEASE;
    ((frame *)tag)->released++;
}

static int sync_buffer(void *context, int fd, uint64_t flags) {
    bench *b = context;
    errno = fd == 42 ? EINTR : EBADF;
    if (fd != 42 || b->interruptions-- > 0)
        return -1;
    b->now += SYNC;
    b->sync_flags[b->syncs++ % 8] = flags;
    return 0;
}

/* input -> convert -> decode -> between -> publish -> output, each adding one. */
static int set_up(void **state) {
    static const bg_port ports[] = {{BG_PORT_INPUT, 4},
                                    {BG_PORT_PRIVATE, 4},
                                    {BG_PORT_PRIVATE, 4},
                                    {BG_PORT_PRIVATE, 4},
                                    {BG_PORT_OUTPUT, 4}};
    static const bg_use uses[MEMBERS][2] = {{{0, false, 4}, {1, true, 4}},
                                            {{1, false, 4}, {2, true, 4}},
                                            {{2, false, 4}, {3, true, 4}},
                                            {{3, false, 4}, {4, true, 4}}};
    static const uint32_t before[MEMBERS] = {0, 0, 1, 2};
    bench *b = calloc(1, sizeof *b);
    for (uint32_t m = 0; m < MEMBERS; m++)
        b->members[m] = (bg_member){"step", step, b, m, uses[m], 2, &before[m], m > 0, 0};
    b->graph = (bg_graph){ports, 5, b->members, MEMBERS, 1, 3};
    b->settings = (bg_scheduler_settings){
        *(bg_dispatch *)*state, 2, 2, b, read_clock, observe, release_input, sync_buffer};
    sem_init(&b->stalled, 0, 0);
    sem_init(&b->resume, 0, 0);
    sem_init(&b->admitted, 0, 0);
    *state = b;
    return bg_scheduler_create(&b->graph, &b->settings, &b->scheduler, NULL);
}

static int tear_down(void **state) {
    bg_scheduler_destroy(((bench *)*state)->scheduler);
    free(*state);
    return 0;
}

static void submit(bench *b, uint32_t stream, frame *f) {
    bg_scheduler_submit(b->scheduler,
                        &(bg_submission){stream, &(bg_buffer){.data = &f->value, .size = 4}, f});
}

static const bg_result *run_with(bench *b, frame *f, bg_buffer input) {
    const bg_result *result = bg_scheduler_run(b->scheduler, &(bg_submission){0, &input, f});
    bg_scheduler_release(b->scheduler, 0);
    return result;
}

#define STAGE(result) ((result)->edges[BG_STAGE_END] - (result)->edges[BG_STAGE_BEGIN])
#define BACKEND(result) ((result)->edges[BG_BACKEND_END] - (result)->edges[BG_BACKEND_BEGIN])
#define OUTPUT(result) (*(int *)(result)->buffers[4].data)
enum { WHOLE_FRAME = CONVERT + DECODE + BETWEEN + PUBLISH + RELEASE };

static void each_span_includes_exactly_its_parts(void **state) {
    bench *b = *state;
    frame f = {0};
    b->now += ELSEWHERE;
    const bg_result *result = run_with(b, &f, (bg_buffer){&f.value, 4, true, 42});
    b->now += ELSEWHERE; /* the push downstream */
    assert_int_equal(BACKEND(result), DECODE + BETWEEN + PUBLISH);
    assert_int_equal(STAGE(result), WHOLE_FRAME + 2 * SYNC);
}

static void *submit_another(void *context) {
    static frame another;
    submit(context, 0, &another);
    return NULL;
}

static void a_slow_consumer_holds_back_its_own_stream_inside_the_stage_span(void **state) {
    bench *b = *state;
    frame held = {0}, beside = {.value = 20};
    submit(b, 0, &held);
    bg_scheduler_wait(b->scheduler, 0);
    submit(b, 1, &beside);
    assert_int_equal(OUTPUT(bg_scheduler_wait(b->scheduler, 1)), 24);

    pthread_t producer;
    pthread_create(&producer, NULL, submit_another, b);
    for (int begun = 0; begun < 3; begun++)
        sem_wait(&b->admitted);
    b->now += ELSEWHERE;
    bg_scheduler_release(b->scheduler, 0);
    const bg_result *result = bg_scheduler_wait(b->scheduler, 0);
    pthread_join(producer, NULL);
    assert_int_equal(STAGE(result), WHOLE_FRAME + ELSEWHERE);
    assert_int_equal(BACKEND(result), DECODE + BETWEEN + PUBLISH);
}

static void a_stalled_frame_keeps_its_input_and_holds_back_no_other_stream(void **state) {
    bench *b = *state;
    frame slow = {.value = 10, .stalls_at = 2}, fast = {.value = 20};
    submit(b, 0, &slow);
    sem_wait(&b->stalled);
    submit(b, 1, &fast);
    assert_int_equal(OUTPUT(bg_scheduler_wait(b->scheduler, 1)), 24);
    assert_int_equal(slow.released, 0);

    sem_post(&b->resume);
    assert_int_equal(OUTPUT(bg_scheduler_wait(b->scheduler, 0)), 14);
    assert_int_equal(slow.released, 1);
}

static void a_failure_stops_its_own_frame_and_every_frame_is_bound_anew(void **state) {
    bench *b = *state;
    for (int i = 0; i < 10; i++) {
        frame f = {.value = 100 * i, .fails_at = i % 5};
        const bg_result *result = run_with(b, &f, (bg_buffer){.data = &f.value, .size = 4});
        assert_int_equal(result->status, f.fails_at ? BG_ERROR_ARGUMENT : BG_OK);
        assert_int_equal(f.ran, f.fails_at ? f.fails_at : MEMBERS);
        assert_int_equal(f.released, 1);
        if (f.fails_at)
            assert_string_equal(result->error.message, "as planned");
        else
            assert_int_equal(OUTPUT(result), f.value + MEMBERS);
    }
    frame f = {0};
    assert_int_equal(run_with(b, &f, (bg_buffer){.data = &f.value, .size = 3})->status,
                     BG_ERROR_BUFFER);
    assert_int_equal(f.ran, 0);
}

static void access_opens_and_closes_on_every_frame_even_a_failed_one(void **state) {
    bench *b = *state;
    frame good = {0}, bad = {.fails_at = 2}, unsynced = {0};
    b->interruptions = 2;
    run_with(b, &good, (bg_buffer){&good.value, 4, true, 42});
    run_with(b, &bad, (bg_buffer){&bad.value, 4, true, 42});
    assert_int_equal(run_with(b, &unsynced, (bg_buffer){&unsynced.value, 4, true, 7})->status,
                     BG_ERROR_SYSTEM);
    assert_int_equal(unsynced.ran, 0);
    assert_int_equal(b->syncs, 4);
    for (int i = 0; i < 4; i++)
        assert_int_equal(b->sync_flags[i],
                         DMA_BUF_SYNC_READ | (i % 2 ? DMA_BUF_SYNC_END : DMA_BUF_SYNC_START));
    /* With no hook it is the real ioctl, which standard input does not have. */
    bg_scheduler_destroy(b->scheduler);
    b->settings.sync = NULL;
    assert_int_equal(bg_scheduler_create(&b->graph, &b->settings, &b->scheduler, NULL), BG_OK);
    assert_int_equal(run_with(b, &unsynced, (bg_buffer){&unsynced.value, 4, true, 0})->status,
                     BG_ERROR_SYSTEM);
}

static void expect_bad_graph(bench *b, const char *words) {
    bg_scheduler *none;
    bg_error error;
    assert_int_not_equal(bg_scheduler_create(&b->graph, &b->settings, &none, &error), BG_OK);
    assert_contains(error.message, words);
}

static void bad_graphs_are_refused(void **state) {
    bench *b = *state;
    const bg_member good = b->members[2];
    b->members[2].after = &(uint32_t){3};
    expect_bad_graph(b, "cycle");
    b->members[2].after_count = 0;
    expect_bad_graph(b, "before it is written");
    const struct {
        bg_use use;
        const char *words;
    } cases[] = {{{9, false, 4}, "unknown port"},
                 {{3, true, 5}, "needs 5 bytes"},
                 {{0, true, 4}, "writes input"}};
    for (size_t i = 0; i < 3; i++) {
        b->members[2] = good;
        b->members[2].uses = &cases[i].use;
        b->members[2].use_count = 1;
        expect_bad_graph(b, cases[i].words);
    }
    b->members[2] = good;
    b->graph.backend_last = 0;
    expect_bad_graph(b, "backend span");
    b->graph.member_count = 3;
    expect_bad_graph(b, "output port");
}

typedef struct {
    int done, lead; /* members run; the most that it was ever ahead of the other frame */
    uintptr_t shallowest, deepest;
} runner_up;

static runner_up racers[2];

static bg_status race(void *context, const bg_call *call, bg_error *error) {
    (void)error;
    runner_up *self = (runner_up *)call->tag;
    if (self == racers && self->done == 0)
        sem_wait(&((bench *)context)->resume);
    uintptr_t depth = (uintptr_t)__builtin_frame_address(0);
    self->shallowest = self->done == 0 || depth > self->shallowest ? depth : self->shallowest;
    self->deepest = self->done == 0 || depth < self->deepest ? depth : self->deepest;
    int lead = ++self->done - racers[self == racers].done;
    self->lead = lead > self->lead ? lead : self->lead;
    return BG_OK;
}

static void long_chains_take_no_stack_and_share_one_worker_fairly(void **state) {
    bench *b = *state;
    static bg_member chain[CHAIN];
    static uint32_t before[CHAIN];
    for (uint32_t m = 0; m < CHAIN; m++) {
        before[m] = m - 1;
        chain[m] = (bg_member){
            .name = "link", .run = race, .context = b, .after = &before[m], .after_count = m > 0};
    }
    memset(racers, 0, sizeof racers);
    bg_graph graph = {NULL, 0, chain, CHAIN, 0, CHAIN - 1};
    bg_scheduler *scheduler;
    assert_int_equal(
        bg_scheduler_create(
            &graph,
            &(bg_scheduler_settings){.dispatch = b->settings.dispatch, .workers = 1, .streams = 2},
            &scheduler, NULL),
        BG_OK);
    for (uint32_t stream = 0; stream < 2; stream++)
        bg_scheduler_submit(scheduler, &(bg_submission){stream, NULL, &racers[stream]});
    sem_post(&b->resume);
    bg_scheduler_destroy(scheduler);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(racers[i].done, CHAIN);
        assert_in_range(racers[i].lead, 0, 16);
        assert_in_range(racers[i].shallowest - racers[i].deepest, 0, 1024);
    }
}

int main(void) {
    static bg_dispatch modes[] = {BG_CONTINUATION, BG_QUEUED};
#define IN_BOTH_MODES(test)                                                                        \
    cmocka_unit_test_prestate_setup_teardown(test, set_up, tear_down, &modes[0]),                  \
        cmocka_unit_test_prestate_setup_teardown(test, set_up, tear_down, &modes[1])
    const struct CMUnitTest tests[] = {
        IN_BOTH_MODES(each_span_includes_exactly_its_parts),
        IN_BOTH_MODES(a_slow_consumer_holds_back_its_own_stream_inside_the_stage_span),
        IN_BOTH_MODES(a_stalled_frame_keeps_its_input_and_holds_back_no_other_stream),
        IN_BOTH_MODES(a_failure_stops_its_own_frame_and_every_frame_is_bound_anew),
        IN_BOTH_MODES(access_opens_and_closes_on_every_frame_even_a_failed_one),
        IN_BOTH_MODES(bad_graphs_are_refused),
        IN_BOTH_MODES(long_chains_take_no_stack_and_share_one_worker_fairly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
