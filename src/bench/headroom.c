#include "bench/bench.h"

#include "samples/statistics.h"
#include "scenario/replay.h"

#include <math.h>

enum { USUAL_RATE = 30, FRAMES_A_STEP = 1000, HALVINGS = 3 };

typedef struct search {
    const fixture *frames;
    const double *limits_ms;
    double rate;
    json_t *steps;
    /* Tries one load, appends a step, and says in it whether the limits hold. */
    gboolean (*attempt)(struct search *self, guint load, GError **error);
    const char *load_name;
    headroom_listener listener;
} search;

static gboolean measure(search *self, const fixture *frames, const options *settings, gsize count,
                        double rate, guint load, GError **error) {
    g_autoptr(replay) r = replay_new(frames, settings, NULL, error);
    g_autoptr(samples) rows = samples_new(count);
    if (!r || !replay_warm_up(r, options_integer(settings, OPT_WARMUP), error) ||
        !replay_measure(r, rows, count, rate, 5, error))
        return FALSE;
    double p99[SPAN_LATENESS + 1];
    for (span_kind span = 0; span <= SPAN_LATENESS; span++) {
        g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, span);
        p99[span] = percentile(&ms, 0.99);
    }
    const char *broken = p99[SPAN_BACKEND] > self->limits_ms[SPAN_BACKEND] ? "backend p99"
                         : p99[SPAN_STAGE] > self->limits_ms[SPAN_STAGE]   ? "stage p99"
                         : rate > 0 && p99[SPAN_RESPONSE] > 1e3 / rate     ? "frame rate"
                                                                           : NULL;
    json_array_append_new(self->steps,
                          json_pack("{s:i, s:I, s:f, s:f, s:b, s:s?}", "load", load, "samples",
                                    (json_int_t)rows->count, "backend_p99_ms", p99[SPAN_BACKEND],
                                    "stage_p99_ms", p99[SPAN_STAGE], "holds", !broken, "broken",
                                    broken));
    return TRUE;
}

static gboolean try_candidates(search *self, guint load, GError **error) {
    g_auto(options) settings = {0};
    const bg_plan_info *info = bg_plan_describe(self->frames->plan);
    options_set(&settings, OPT_RECIPE, info->recipe->name, NULL, NULL);
    options_set(&settings, OPT_DTYPE,
                options_word(OPT_DTYPE, (int)info->config->levels[0].conf.dtype), NULL, NULL);
    options_set(&settings, OPT_STORAGE,
                options_word(OPT_STORAGE, (int)info->config->levels[0].conf.storage), NULL, NULL);
    options_set(&settings, OPT_STREAMS, "1", NULL, NULL);
    settings.given[OPT_INPUT_SIZE] =
        g_strdup_printf("%ux%u", info->config->input_width, info->config->input_height);
    options_inherit(&settings, &self->frames->settings);
    for (const option_id *id = (const option_id[]){OPT_LOC, OPT_CONF, OPT_EXPECTED, OPT_COUNT};
         *id != OPT_COUNT; id++)
        g_clear_pointer(&settings.given[*id], g_free);
    g_autoptr(fixture) frames =
        fixture_synthesize(&settings, (double)load / info->anchors, 4, error);
    return frames && measure(self, frames, &settings, FRAMES_A_STEP, 0, load, error);
}

static gboolean try_streams(search *self, guint load, GError **error) {
    g_auto(options) settings = {0};
    settings.given[OPT_STREAMS] = g_strdup_printf("%u", load);
    options_inherit(&settings, &self->frames->settings);
    gsize rounds = (gsize)fmax(10, fmin(self->rate / 2, FRAMES_A_STEP));
    return measure(self, self->frames, &settings, rounds * load, self->rate, load, error);
}

/* One stall of the machine should not end the search, so a load is broken only if it breaks twice.
 */
static gboolean holds(search *self, guint load, gboolean *held, GError **error) {
    *held = FALSE;
    for (int tries = 0; tries < 2 && !*held; tries++) {
        if (!self->attempt(self, load, error))
            return FALSE;

        const json_t *step = json_array_get(self->steps, json_array_size(self->steps) - 1);
        *held = json_is_true(json_at(step, "holds"));
        if (self->listener)
            self->listener(self->load_name, step);
    }
    return TRUE;
}

/* Quadruples the load until it breaks or reaches `most`, and then halves the gap a few times. */
static json_t *raise_load(search self, guint first, guint most, GError **error) {
    g_autoptr(json_t) steps = self.steps = json_array();
    guint good = 0, bad = 0, load = MIN(first, most);
    for (int halvings = 0; load != good && halvings <= HALVINGS; halvings += bad > 0) {
        gboolean held;
        if (!holds(&self, load, &held, error))
            return NULL;
        *(held ? &good : &bad) = load;
        load = bad ? (good + bad) / 2 : MIN(4 * load, most);
    }
    return json_pack("{s:i, s:o?, s:i, s:O}", "most_that_holds", good, "breaks_at",
                     bad ? json_integer(bad) : NULL, "ceiling", most, "steps", steps);
}

/* The generator makes only the recipes' heads, and a provider that is held to its own output has
 * none for those. */
static gboolean can_synthesize(const fixture *frames) {
    const bg_recipe *recipe = bg_plan_describe(frames->plan)->recipe;
    const options *settings = &frames->settings;
    return recipe && !recipe->is_export &&
           !(settings->given[OPT_PROVIDER] && settings->given[OPT_EXPECTED]);
}

json_t *bench_headroom(const fixture *frames, const double limits_ms[SPAN_COMPONENTS],
                       headroom_listener listener, GError **error) {
    const bg_plan_info *info = bg_plan_describe(frames->plan);
    double rate =
        frames->settings.given[OPT_RATE] ? options_real(&frames->settings, OPT_RATE) : USUAL_RATE;
    g_autoptr(json_t) candidates =
        can_synthesize(frames) ? raise_load((search){frames, limits_ms, 0, NULL, try_candidates,
                                                     "candidates", listener},
                                            16, info->anchors, error)
                               : json_null();
    g_autoptr(json_t) streams =
        candidates
            ? raise_load((search){frames, limits_ms, rate, NULL, try_streams, "streams", listener},
                         1, (guint)option_specs[OPT_STREAMS].max, error)
            : NULL;
    if (!streams)
        return NULL;
    return json_pack("{s:f, s:f, s:f, s:O, s:O}", "backend_p99_max_ms", limits_ms[SPAN_BACKEND],
                     "stage_p99_max_ms", limits_ms[SPAN_STAGE], "rate_hz", rate, "candidates",
                     candidates, "streams", streams);
}
