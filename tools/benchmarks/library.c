/* library_bench 'OPTIONS': prints the median microseconds of a bare bg_decode() call, as a program
 * that links libboxgate makes it, on `boxgate bench`'s frames in rotation. The input is warm, and
 * the call counts candidates and converts tensors, which the backend span does not. */
#include "bench/bench.h"
#include "host/cache.h"
#include "runtime/clock.h"
#include "samples/statistics.h"

enum { CALLS = 400 };

static double median_us(const fixture *frames) {
    const bg_plan_info *info = bg_plan_describe(frames->plan);
    g_autofree void *scratch = g_malloc(info->workspace_size);
    g_autofree bg_box *boxes = g_new(bg_box, info->top_k);
    g_autofree float *scores = g_new(float, info->top_k);
    g_autofree int32_t *classes = g_new(int32_t, info->top_k);
    bg_workspace workspace = {scratch, info->workspace_size};
    bg_detections found = {
        .capacity = info->top_k, .boxes = boxes, .scores = scores, .classes = classes};

    double us[CALLS];
    for (guint call = 0; call < CALLS; call++) {
        const fixture_frame *frame = frames->frames->pdata[call % frames->frames->len];
        cache_read_floor()(frame->data, frame->size);

        bg_error error;
        const gint64 begin = bg_now_ns();
        if (bg_decode(frames->plan, &frame->frame, workspace, &found, &error) != BG_OK)
            g_error("%s", error.message);
        us[call] = (double)(bg_now_ns() - begin) / 1e3;
    }
    return percentile_of(us, CALLS, 0.5);
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_auto(options) given = {0};
    g_autoptr(fixture) frames = NULL;
    if (options_from_line(&given, OPTIONS_DECODE | OPTIONS_WORK, argc > 1 ? argv[1] : "", &error))
        frames = bench_frames(&given, -1, &error);
    if (!frames) {
        fprintf(stderr, "%s\n", error->message);
        return EXIT_FAILURE;
    }

    printf("%.3f\n", median_us(frames));
    return EXIT_SUCCESS;
}
