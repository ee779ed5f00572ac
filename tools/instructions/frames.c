/* counted_frames 'OPTIONS': runs each of `boxgate bench`'s frames once, with a call of getppid() at
 * each end of its backend span for the counter to see. */
#include "bench/bench.h"
#include "replay/replay.h"

#include <unistd.h>

static void mark(G_GNUC_UNUSED void *context, const void *frame, bg_edge edge,
                 G_GNUC_UNUSED int64_t ns) {
    if (((const replay_frame *)frame)->frame_id >= 0 &&
        (edge == BG_BACKEND_BEGIN || edge == BG_BACKEND_END))
        getppid();
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_auto(options) given = {0};
    g_autoptr(fixture) frames =
        options_from_line(&given, OPTIONS_DECODE | OPTIONS_WORK, argc > 1 ? argv[1] : "", &error)
            ? bench_frames(&given, -1, &error)
            : NULL;
    g_autoptr(replay) counted =
        frames ? replay_new(frames, &given, &(replay_hooks){.observe = mark}, &error) : NULL;
    g_autoptr(samples) rows = counted ? samples_new(frames->frames->len) : NULL;
    if (rows && replay_warm_up(counted, 1, &error) &&
        replay_measure(counted, rows, frames->frames->len, 0, 0, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error ? error->message : "out of memory");
    return EXIT_FAILURE;
}
