/* sides_bench counted|uncounted 'OPTIONS' SIDE...: times bg_decode() in each side (see side.h), in
 * turns and on `boxgate bench`'s frames. It prints a line for warm input and one for cold: the
 * microseconds of the read floor, and then of each side, or nan where a side refuses the model.
 * A figure is the mean over the frames of each one's median.
 *
 * With --iterations it prints only the number of frames, and decodes each that many times. That is
 * for callgrind. */
#include "bench/bench.h"
#include "host/cache.h"
#include "runtime/clock.h"
#include "samples/statistics.h"
#include "side.h"

#include <dlfcn.h>
#include <math.h>

/* A turn goes through the frames several times, so that no side has cold code. */
enum { TURNS = 8, PASSES_A_TURN = 5, PASSES = TURNS * PASSES_A_TURN, MOST_SIDES = 8 };

static side_tensor tensor_of(const bg_tensor *t) {
    return (side_tensor){t->height,       t->width,      t->channels,      t->stride,
                         t->tile_height,  t->tile_width, t->tile_channels, (int)t->dtype,
                         (int)t->storage, t->scale,      t->zero_point};
}

static side_model model_of(const fixture *frames, bool counted) {
    const bg_plan_info *info = bg_plan_describe(frames->plan);
    const bg_config *config = info->config;
    side_model model = {.level_count = config->level_count,
                        .recipe = config->recipe,
                        .kernel = frames->settings.given[OPT_KERNEL],
                        .priors = info->recipe ? NULL : config->priors,
                        .prior_count = info->recipe ? 0 : config->prior_count,
                        .activation = (int)config->activation,
                        .channel_order = (int)config->channel_order,
                        .box_order = (int)config->box_order,
                        .score_threshold = config->score_threshold,
                        .iou_threshold = config->iou_threshold,
                        .top_k = config->top_k,
                        .all_classes = config->selection == BG_ALL_CLASSES,
                        .clips_late = config->clip == BG_CLIP_AFTER_NMS,
                        .counts_candidates = counted};
    for (guint l = 0; l < config->level_count; l++) {
        model.tensors[l][0] = tensor_of(&config->levels[l].loc);
        model.tensors[l][1] = tensor_of(&config->levels[l].conf);
    }
    return model;
}

static void bind_frame(const side_calls *side, const fixture_frame *frame) {
    side_frame given = {.image_width = frame->frame.image_width,
                        .image_height = frame->frame.image_height};
    for (guint l = 0; l < SIDE_LEVELS; l++)
        for (bg_head head = 0; head < (bg_head)SIDE_HEADS; head++) {
            given.data[l][head] = bg_heads_data(&frame->heads[l], head);
            given.sizes[l][head] = bg_heads_size(&frame->heads[l], head);
        }
    side->bind(&given);
}

/* One decode or, with no side, the read floor. */
static double time_frame(const side_calls *side, const fixture_frame *frame, bool cold) {
    cache_reader *read = cache_read_floor();
    if (side)
        bind_frame(side, frame);
    if (cold)
        cache_evict(frame->data, frame->size);
    else
        read(frame->data, frame->size);

    const gint64 begin = bg_now_ns();
    if (!side)
        read(frame->data, frame->conf_size);
    else if (side->decode() < 0)
        g_error("a side failed to decode %s", frame->name);
    return (double)(bg_now_ns() - begin) / 1e3;
}

/* The first of the sides is the floor. */
static void print_times(const side_calls **sides, gsize count, const GPtrArray *frames, bool cold) {
    g_autofree double *us = g_new0(double, count * frames->len * PASSES);
    for (gsize turn = 0; turn < TURNS; turn++)
        for (gsize s = 0; s < count; s++)
            for (gsize i = 0; (s == 0 || sides[s]) && i < (gsize)PASSES_A_TURN * frames->len; i++) {
                const gsize frame = i % frames->len, pass = turn * PASSES_A_TURN + i / frames->len;
                us[(s * frames->len + frame) * PASSES + pass] =
                    time_frame(sides[s], frames->pdata[frame], cold);
            }

    for (gsize s = 0; s < count; s++) {
        double sum = 0;
        for (gsize frame = 0; frame < frames->len; frame++)
            sum += percentile_of(us + (s * frames->len + frame) * PASSES, PASSES, 0.5);
        printf("%.4f%c", s == 0 || sides[s] ? sum / frames->len : NAN, s + 1 < count ? ' ' : '\n');
    }
}

static void repeat(const side_calls *side, const GPtrArray *frames, gint64 passes) {
    for (gint64 i = 0; side && i < passes * frames->len; i++)
        time_frame(side, frames->pdata[i % frames->len], false);
    printf("%u\n", side ? frames->len : 0);
}

/* NULL if it refuses the model. */
static const side_calls *open_side(const char *path, const side_model *model) {
    void *module = dlopen(path, RTLD_NOW);
    const side_calls *side = module ? dlsym(module, "side") : NULL;
    if (!side)
        g_error("%s", dlerror());
    return side->open(model) ? side : NULL;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_auto(options) given = {0};
    g_autoptr(fixture) frames = NULL;
    if (argc > 3 && argc - 3 <= MOST_SIDES &&
        options_from_line(&given, OPTIONS_DECODE | OPTIONS_WORK, argv[2], &error))
        frames = bench_frames(&given, -1, &error);
    if (!frames) {
        fprintf(stderr, "%s\n", error ? error->message : "give a mode, options and some sides");
        return EXIT_FAILURE;
    }

    const side_model model = model_of(frames, g_str_equal(argv[1], "counted"));
    const side_calls *sides[1 + MOST_SIDES] = {NULL};
    for (int i = 3; i < argc; i++)
        sides[i - 2] = open_side(argv[i], &model);

    if (given.given[OPT_ITERATIONS]) {
        repeat(sides[1], frames->frames, options_integer(&given, OPT_ITERATIONS));
    } else {
        print_times(sides, (gsize)argc - 2, frames->frames, false);
        print_times(sides, (gsize)argc - 2, frames->frames, true);
    }
    return EXIT_SUCCESS;
}
