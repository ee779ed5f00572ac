/* A million frames over eight streams, some of them failing: none is lost, repeated or reordered.
 */
#include "runtime/scheduler.h"
#include "tests/unit.h"

#include <pthread.h>

enum { STREAMS = 8, FRAMES = 1000000 / STREAMS, SOURCE = 0, LEFT, RIGHT, SUM };

typedef struct {
    bg_scheduler *scheduler;
    uint32_t stream;
    long wrong, received;
} camera;

static bool fails(long number, uint32_t member) {
    return number % 101 == member;
}

/* Two members copy the input side by side, and the third adds up their copies. */
static bg_status step(void *context, const bg_call *call, bg_error *error) {
    (void)context, (void)error;
    const bg_buffer *loans = call->loans;
    *(long *)loans[0].data =
        *(long *)loans[1].data + (call->argument == 2 ? *(long *)loans[2].data : 0);
    return fails(*(const long *)call->tag, call->argument) ? BG_ERROR_ARGUMENT : BG_OK;
}

static void receive(camera *self) {
    const bg_result *result = bg_scheduler_wait(self->scheduler, self->stream);
    long due = self->received++ * STREAMS + self->stream;
    bool failed = fails(due, 0) || fails(due, 1) || fails(due, 2);
    self->wrong += *(const long *)result->tag != due || (result->status != BG_OK) != failed ||
                   (!failed && *(long *)result->buffers[SUM].data != 2 * due);
    bg_scheduler_release(self->scheduler, self->stream);
}

static void *film(void *context) {
    camera *self = context;
    for (long i = 0; i < FRAMES; i++) {
        long number = i * STREAMS + self->stream;
        const bg_buffer input = {.data = &number, .size = sizeof number};
        bg_scheduler_submit(self->scheduler, &(bg_submission){self->stream, &input, &number});
        receive(self);
    }
    return NULL;
}

static void nothing_is_lost_repeated_or_reordered(void **state) {
    static const bg_port ports[] = {
        {BG_PORT_INPUT, 8}, {BG_PORT_PRIVATE, 8}, {BG_PORT_PRIVATE, 8}, {BG_PORT_OUTPUT, 8}};
    static const bg_use uses[3][3] = {{{LEFT, true, 8}, {SOURCE, false, 8}},
                                      {{RIGHT, true, 8}, {SOURCE, false, 8}},
                                      {{SUM, true, 8}, {LEFT, false, 8}, {RIGHT, false, 8}}};
    static const uint32_t both[] = {0, 1};
    const bg_member members[] = {{"left", step, NULL, 0, uses[0], 2, NULL, 0, 0},
                                 {"right", step, NULL, 1, uses[1], 2, NULL, 0, 0},
                                 {"sum", step, NULL, 2, uses[2], 3, both, 2, 0}};
    const bg_graph graph = {ports, 4, members, 3, 0, 2};
    bg_scheduler *scheduler;
    assert_int_equal(bg_scheduler_create(
                         &graph,
                         &(bg_scheduler_settings){
                             .dispatch = *(bg_dispatch *)*state, .workers = 2, .streams = STREAMS},
                         &scheduler, NULL),
                     BG_OK);
    camera cameras[STREAMS];
    pthread_t threads[STREAMS];
    for (uint32_t s = 0; s < STREAMS; s++) {
        cameras[s] = (camera){.scheduler = scheduler, .stream = s};
        pthread_create(&threads[s], NULL, film, &cameras[s]);
    }
    for (uint32_t s = 0; s < STREAMS; s++)
        pthread_join(threads[s], NULL);
    bg_scheduler_destroy(scheduler);
    for (uint32_t s = 0; s < STREAMS; s++)
        assert_true(cameras[s].wrong == 0 && cameras[s].received == FRAMES);
}

int main(void) {
    static bg_dispatch modes[] = {BG_CONTINUATION, BG_QUEUED};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(nothing_is_lost_repeated_or_reordered, &modes[0]),
        cmocka_unit_test_prestate(nothing_is_lost_repeated_or_reordered, &modes[1])};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
