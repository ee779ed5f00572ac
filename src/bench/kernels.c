#include "bench/bench.h"

#include "host/machine.h"
#include "replay/replay.h"
#include "runtime/clock.h"
#include "samples/statistics.h"

enum { SYNTHETIC_FRAMES = 8, USUAL_ITERATIONS = 2000, USUAL_SECONDS = 2 };

/* A decoder's turn goes through the frames this many times, and takes at least so many. */
enum { PASSES_A_TURN = 4, LEAST_TURN = 64 };

#define USUAL_DENSITY 0.01

/* A kernel or a provider, and its samples. */
typedef struct {
    replay *replay;
    samples *rows;
} decoder;

static void decoder_clear(gpointer data) {
    decoder *self = data;
    g_clear_pointer(&self->replay, replay_free);
    g_clear_pointer(&self->rows, samples_free);
}

fixture *bench_frames(const options *given, double density, GError **error) {
    const char *recipe = given->given[OPT_RECIPE];
    const gboolean has_real =
        given->given[OPT_FIXTURE] || !recipe || g_str_equal(recipe, bg_recipe_at(0)->name);
    if (has_real && density < 0)
        return fixture_load(given, error);

    return fixture_synthesize(given, NULL, density < 0 ? USUAL_DENSITY : density, SYNTHETIC_FRAMES,
                              error);
}

/* Adds and warms up a kernel or, if that is NULL, the provider. */
static gboolean add_decoder(GArray *decoders, const fixture *frames, const char *kernel,
                            gsize capacity, GError **error) {
    g_auto(options) settings = {0};
    options_inherit(&settings, &frames->settings);
    if (kernel) {
        g_clear_pointer(&settings.given[OPT_PROVIDER], g_free);
        options_set(&settings, OPT_KERNEL, kernel, NULL, NULL);
    }

    const decoder added = {replay_new(frames, &settings, NULL, error), samples_new(capacity)};
    g_array_append_val(decoders, added);
    return added.replay &&
           replay_warm_up(added.replay, options_integer(&settings, OPT_WARMUP), error);
}

static gboolean add_kernels(GArray *decoders, const fixture *frames, gsize capacity,
                            GError **error) {
    const char *only = frames->settings.given[OPT_KERNEL];
    if (only)
        return add_decoder(decoders, frames, only, capacity, error);

    /* Kernel 0 is the reference, which is a thousand times slower. */
    for (size_t i = 1; bg_kernel_at(i); i++)
        if (!add_decoder(decoders, frames, bg_kernel_at(i), capacity, error))
            return FALSE;
    return TRUE;
}

static gboolean add_decoders(GArray *decoders, const fixture *frames, gsize capacity,
                             GError **error) {
    const gboolean has_recipe = bg_plan_describe(frames->plan)->level_count > 0;
    if (has_recipe && !add_kernels(decoders, frames, capacity, error))
        return FALSE;
    if (has_recipe && !frames->settings.given[OPT_PROVIDER])
        return TRUE;
    return add_decoder(decoders, frames, NULL, capacity, error);
}

/* The microseconds that it takes only to read a frame's class tensors. */
static double time_floor(const replay *any, gsize index) {
    const fixture_frame *frame = any->frames->frames->pdata[index % any->frames->frames->len];
    replay_prepare_cache(any, frame);

    const gint64 begin = bg_now_ns();
    any->read(frame->data, frame->conf_size);
    return (double)(bg_now_ns() - begin) / 1e3;
}

static json_t *row_of(const decoder *timed, const char *cache, double floor_us) {
    const samples *rows = timed->rows;
    g_auto(distribution) backend = distribution_of_span(rows->rows, rows->count, SPAN_BACKEND);
    g_auto(distribution) stage = distribution_of_span(rows->rows, rows->count, SPAN_STAGE);
    const double p50_us = 1e3 * percentile(&backend, 0.5);

    const bg_provider *provider = timed->replay->provider;
    const char *name = provider ? provider->name : bg_plan_describe(timed->replay->plan)->kernel;

    json_t *row = json_object();
    json_object_set_new(row, "kernel", json_text(name));
    json_object_set_new(row, "input_cache", json_string(cache));
    json_object_set_new(row, "samples", json_integer((json_int_t)backend.count));
    json_object_set_new(row, "p50_us", json_real(p50_us));
    json_object_set_new(row, "p99_us", json_real(1e3 * percentile(&backend, 0.99)));
    json_object_set_new(row, "stage_p50_us", json_real(1e3 * percentile(&stage, 0.5)));
    json_object_set_new(row, "floor_us", json_real(floor_us));
    json_object_set_new(row, "ratio", json_real(p50_us / floor_us));
    return row;
}

/* The decoders take turns, so that all meet the same machine. A turn is many frames, so that none
 * has cold code. */
static gboolean time_in_turns(GArray *decoders, gsize count, gint64 deadline_ns, const char *cache,
                              json_t *rows, GError **error) {
    decoder *all = (decoder *)decoders->data;
    const gsize turn = MAX((gsize)all->replay->frames->frames->len * PASSES_A_TURN, LEAST_TURN);
    g_autofree double *floors = g_new(double, count);

    gsize done = 0;
    do {
        const gsize next = MIN(done + turn, count);
        for (guint i = 0; i < decoders->len; i++) {
            all[i].replay->cold = g_str_equal(cache, "cold");
            all[i].rows->count = done;
            if (!replay_measure(all[i].replay, all[i].rows, next, 0, 0, error))
                return FALSE;
        }
        for (; done < next; done++)
            floors[done] = time_floor(all->replay, done);
    } while (done < count && bg_now_ns() < deadline_ns);

    const double floor_us = percentile_of(floors, done, 0.5);
    for (guint i = 0; i < decoders->len; i++)
        json_array_append_new(rows, row_of(&all[i], cache, floor_us));
    return TRUE;
}

/* Adds the recipe, and the type and storage of the class tensors. */
static void describe_model(json_t *report, const bg_plan_info *info) {
    if (info->level_count == 0) {
        json_object_set_new(report, "recipe", json_string("none"));
        json_object_set_new(report, "dtype", json_string("saved"));
        json_object_set_new(report, "storage", json_string("saved"));
        return;
    }

    const bg_tensor *conf = &info->config->levels[0].conf;
    json_object_set_new(report, "recipe",
                        json_string(info->recipe ? info->recipe->name : "custom"));
    json_object_set_new(report, "dtype", json_string(options_dtype_word(conf->dtype)));
    json_object_set_new(report, "storage",
                        json_string(options_word(OPT_STORAGE, (int)conf->storage)));
}

static json_t *work_of(const replay *any) {
    const GPtrArray *frames = any->frames->frames;
    const fixture_frame *first = frames->pdata[0];
    const bg_plan_info *info = bg_plan_describe(any->frames->plan);
    double candidates = 0;
    for (guint i = 0; i < frames->len; i++)
        candidates += output_check_candidates(any->check, i) / (double)frames->len;

    json_t *report = json_object();
    describe_model(report, info);
    json_object_set_new(report, "synthetic", json_boolean(!first->path));
    json_object_set_new(report, "frames", json_integer(frames->len));
    json_object_set_new(report, "anchors", json_integer(info->anchors));
    json_object_set_new(report, "classes", json_integer(info->classes));
    json_object_set_new(report, "conf_bytes", json_integer((json_int_t)first->conf_size));
    json_object_set_new(report, "mean_candidates", json_real(candidates));
    json_object_set_new(report, "machine", host_facts());
    return report;
}

json_t *bench_kernels(const fixture *frames, GError **error) {
    static const char *const caches[] = {"warm", "cold"};
    const options *given = &frames->settings;
    const char *only_cache = given->given[OPT_INPUT_CACHE];
    const gboolean counted = given->given[OPT_ITERATIONS] != NULL;
    const gsize count = counted ? (gsize)options_integer(given, OPT_ITERATIONS) : USUAL_ITERATIONS;

    g_autoptr(GArray) decoders = g_array_new(FALSE, FALSE, sizeof(decoder));
    g_array_set_clear_func(decoders, decoder_clear);
    if (!add_decoders(decoders, frames, count, error))
        return NULL;

    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(caches); i++) {
        if (only_cache && !g_str_equal(only_cache, caches[i]))
            continue;

        const gint64 deadline_ns =
            counted ? G_MAXINT64 : bg_now_ns() + (gint64)USUAL_SECONDS * BG_NS_PER_SECOND;
        if (!time_in_turns(decoders, count, deadline_ns, caches[i], rows, error))
            return NULL;
    }

    json_t *report = work_of(g_array_index(decoders, decoder, 0).replay);
    json_object_set(report, "results", rows);
    return report;
}
