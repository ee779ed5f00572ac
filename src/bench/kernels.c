#include "bench/bench.h"

#include "host/machine.h"
#include "runtime/clock.h"
#include "samples/statistics.h"
#include "scenario/replay.h"

enum { SYNTHETIC_FRAMES = 8, USUAL_ITERATIONS = 2000, LEAST_BLOCK = 16, USUAL_SECONDS = 2 };

typedef struct {
    replay *replay;
    samples *rows;
} contender;

static void contender_clear(gpointer data) {
    g_clear_pointer(&((contender *)data)->replay, replay_free);
    g_clear_pointer(&((contender *)data)->rows, samples_free);
}

fixture *bench_frames(const options *given, double density, GError **error) {
    const char *recipe = given->given[OPT_RECIPE];
    gboolean has_real =
        given->given[OPT_FIXTURE] || !recipe || g_str_equal(recipe, bg_recipe_at(0)->name);
    return has_real && density < 0
               ? fixture_load(given, error)
               : fixture_synthesize(given, density < 0 ? 0.01 : density, SYNTHETIC_FRAMES, error);
}

static gboolean enter(GArray *field, const fixture *frames, const char *kernel, gsize capacity,
                      GError **error) {
    g_auto(options) settings = {0};
    options_inherit(&settings, &frames->settings);
    if (kernel) {
        g_clear_pointer(&settings.given[OPT_PROVIDER], g_free);
        options_set(&settings, OPT_KERNEL, kernel, NULL, NULL);
    }
    contender added = {replay_new(frames, &settings, NULL, error), samples_new(capacity)};
    g_array_append_val(field, added);
    return added.replay &&
           replay_warm_up(added.replay, options_integer(&settings, OPT_WARMUP), error);
}

/* The reference takes part only when asked for: it is the oracle, and a thousand times slower. */
static gboolean enter_all(GArray *field, const fixture *frames, gsize capacity, GError **error) {
    const char *only = frames->settings.given[OPT_KERNEL];
    const gboolean has_recipe = bg_plan_describe(frames->plan)->level_count > 0;
    if (!has_recipe)
        return enter(field, frames, NULL, capacity, error);

    for (size_t i = 1; only ? i == 1 : bg_kernel_at(i) != NULL; i++)
        if (!enter(field, frames, only ? only : bg_kernel_at(i), capacity, error))
            return FALSE;
    return !frames->settings.given[OPT_PROVIDER] || enter(field, frames, NULL, capacity, error);
}

static double time_floor(const replay *any, gsize index) {
    const fixture_frame *frame = any->frames->frames->pdata[index % any->frames->frames->len];
    replay_prepare_cache(any, frame);
    gint64 begin = bg_now_ns();
    any->read(frame->data, frame->conf_size);
    return (double)(bg_now_ns() - begin) / 1e3;
}

static json_t *row_of(const contender *entry, const char *cache, double floor_us) {
    g_auto(distribution) backend =
        distribution_of_span(entry->rows->rows, entry->rows->count, SPAN_BACKEND);
    g_auto(distribution) stage =
        distribution_of_span(entry->rows->rows, entry->rows->count, SPAN_STAGE);
    const replay *r = entry->replay;
    return json_pack("{s:o, s:s, s:I, s:f, s:f, s:f, s:f, s:f}", "kernel",
                     json_text(r->provider ? r->provider->name : bg_plan_describe(r->plan)->kernel),
                     "input_cache", cache, "samples", (json_int_t)backend.count, "p50_us",
                     1e3 * percentile(&backend, 0.5), "p99_us", 1e3 * percentile(&backend, 0.99),
                     "stage_p50_us", 1e3 * percentile(&stage, 0.5), "floor_us", floor_us, "ratio",
                     1e3 * percentile(&backend, 0.5) / floor_us);
}

/* Takes turns of a block each, so that all meet the same machine and none has cold code. */
static gboolean race(GArray *field, gsize count, gint64 deadline_ns, const char *cache,
                     json_t *rows, GError **error) {
    contender *entries = (contender *)field->data;
    const gsize block = MAX(entries->replay->frames->frames->len, LEAST_BLOCK) * 4;
    g_autofree double *floors = g_new(double, count);
    gsize done = 0;
    do {
        gsize next = MIN(done + block, count);
        for (contender *entry = entries; entry < entries + field->len; entry++) {
            entry->replay->cold = g_str_equal(cache, "cold");
            entry->rows->count = done;
            if (!replay_measure(entry->replay, entry->rows, next, 0, 0, error))
                return FALSE;
        }
        for (; done < next; done++)
            floors[done] = time_floor(entries->replay, done);
    } while (done < count && bg_now_ns() < deadline_ns);
    for (const contender *entry = entries; entry < entries + field->len; entry++)
        json_array_append_new(rows, row_of(entry, cache, percentile_of(floors, done, 0.5)));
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
    json_object_set_new(report, "dtype", json_string(options_word(OPT_DTYPE, (int)conf->dtype)));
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
    const options *given = &frames->settings;
    gsize count = given->given[OPT_ITERATIONS] ? (gsize)options_integer(given, OPT_ITERATIONS)
                                               : USUAL_ITERATIONS;
    g_autoptr(GArray) field = g_array_new(FALSE, FALSE, sizeof(contender));
    g_array_set_clear_func(field, contender_clear);
    g_autoptr(json_t) rows = json_array();
    if (!enter_all(field, frames, count, error))
        return NULL;
    for (const char *const *cache = (const char *[]){"warm", "cold", NULL}; *cache; cache++) {
        gint64 deadline = given->given[OPT_ITERATIONS]
                              ? G_MAXINT64
                              : bg_now_ns() + (gint64)USUAL_SECONDS * BG_NS_PER_SECOND;
        if ((!given->given[OPT_INPUT_CACHE] ||
             g_str_equal(given->given[OPT_INPUT_CACHE], *cache)) &&
            !race(field, count, deadline, *cache, rows, error))
            return NULL;
    }
    json_t *report = work_of(g_array_index(field, contender, 0).replay);
    json_object_set(report, "results", rows);
    return report;
}
