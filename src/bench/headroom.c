#include "bench/bench.h"

#include "replay/replay.h"
#include "samples/statistics.h"

enum { USUAL_RATE = 30, HALVINGS = 3, FIRST_CANDIDATES = 16, SYNTHETIC_FRAMES = 4 };

/* The size of one step of a search. A round is a frame of each stream. */
enum { FRAMES_A_STEP = 1000, LEAST_ROUNDS = 10, SECONDS_A_STEP = 5 };

typedef struct search {
    const fixture *frames;
    const double *limits_ms;
    double rate; /* of each stream; 0 for frames back to back */
    headroom_listener listener;

    /* What is raised, and how one amount of it is measured. */
    const char *load_name;
    gboolean (*try_load)(const struct search *self, guint load, headroom_step *step,
                         GError **error);
} search;

static double p99_of(const samples *rows, span_kind span) {
    g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, span);
    return percentile(&ms, 0.99);
}

static gboolean measure(const search *self, const fixture *frames, const options *settings,
                        gsize count, headroom_step *step, GError **error) {
    g_autoptr(replay) player = replay_new(frames, settings, NULL, error);
    if (!player || !replay_warm_up(player, options_integer(settings, OPT_WARMUP), error))
        return FALSE;

    g_autoptr(samples) rows = samples_new(count);
    if (!replay_measure(player, rows, count, self->rate, SECONDS_A_STEP, error))
        return FALSE;

    step->samples = rows->count;
    step->backend_p99_ms = p99_of(rows, SPAN_BACKEND);
    step->stage_p99_ms = p99_of(rows, SPAN_STAGE);
    if (step->backend_p99_ms > self->limits_ms[SPAN_BACKEND])
        step->broken = "backend p99";
    else if (step->stage_p99_ms > self->limits_ms[SPAN_STAGE])
        step->broken = "stage p99";
    else if (self->rate > 0 && p99_of(rows, SPAN_RESPONSE) > 1e3 / self->rate)
        step->broken = "frame rate";
    return TRUE;
}

/* On synthetic frames with the fixture's shapes, element type and storage. */
static gboolean try_candidates(const search *self, guint load, headroom_step *step,
                               GError **error) {
    const bg_plan_info *info = bg_plan_describe(self->frames->plan);
    const bg_config *model = info->config;
    const bg_tensor *conf = &model->levels[0].conf;

    g_auto(options) settings = {0};
    options_set(&settings, OPT_RECIPE, info->recipe->name, NULL, NULL);
    options_set(&settings, OPT_DTYPE, options_dtype_word(conf->dtype), NULL, NULL);
    options_set(&settings, OPT_STORAGE, options_word(OPT_STORAGE, (int)conf->storage), NULL, NULL);
    options_set(&settings, OPT_STREAMS, "1", NULL, NULL);
    settings.given[OPT_INPUT_SIZE] =
        g_strdup_printf("%ux%u", model->input_width, model->input_height);
    options_inherit(&settings, &self->frames->settings);

    /* These speak of the fixture's own arrays and boxes. */
    g_clear_pointer(&settings.given[OPT_LOC], g_free);
    g_clear_pointer(&settings.given[OPT_CONF], g_free);
    g_clear_pointer(&settings.given[OPT_EXPECTED], g_free);

    const double density = (double)load / info->anchors;
    g_autoptr(fixture) frames =
        fixture_synthesize(&settings, model, density, SYNTHETIC_FRAMES, error);
    return frames && measure(self, frames, &settings, FRAMES_A_STEP, step, error);
}

static gboolean try_streams(const search *self, guint load, headroom_step *step, GError **error) {
    g_auto(options) settings = {0};
    settings.given[OPT_STREAMS] = g_strdup_printf("%u", load);
    options_inherit(&settings, &self->frames->settings);

    /* Half a second's worth. */
    const gsize rounds = (gsize)CLAMP(self->rate / 2, LEAST_ROUNDS, FRAMES_A_STEP);
    return measure(self, self->frames, &settings, rounds * load, step, error);
}

static json_t *step_to_json(const headroom_step *step) {
    return json_pack("{s:i, s:I, s:f, s:f, s:b, s:s?}", "load", step->load, "samples",
                     (json_int_t)step->samples, "backend_p99_ms", step->backend_p99_ms,
                     "stage_p99_ms", step->stage_p99_ms, "holds", !step->broken, "broken",
                     step->broken);
}

/* One stall of the machine should not end the search, so a load that breaks is tried again. */
static gboolean try_load(const search *self, guint load, json_t *steps, gboolean *held,
                         GError **error) {
    *held = FALSE;
    for (int tries = 0; tries < 2 && !*held; tries++) {
        headroom_step step = {.load_name = self->load_name, .load = load};
        if (!self->try_load(self, load, &step, error))
            return FALSE;

        *held = !step.broken;
        json_array_append_new(steps, step_to_json(&step));
        if (self->listener)
            self->listener(&step);
    }
    return TRUE;
}

/* Quadruples the load until it breaks or reaches `most`, and then halves the gap a few times. */
static json_t *raise_load(const search *self, guint first, guint most, GError **error) {
    g_autoptr(json_t) steps = json_array();
    guint good = 0, bad = 0, load = MIN(first, most);
    int halvings = 0;

    while (load != good && halvings <= HALVINGS) {
        gboolean held;
        if (!try_load(self, load, steps, &held, error))
            return NULL;
        if (held)
            good = load;
        else
            bad = load;

        load = bad ? (good + bad) / 2 : MIN(4 * load, most);
        halvings += bad > 0;
    }

    return json_pack("{s:i, s:o?, s:i, s:O}", "most_that_holds", good, "breaks_at",
                     bad ? json_integer(bad) : NULL, "ceiling", most, "steps", steps);
}

/* The generator makes only the recipes' heads, and a provider that is held to its own output has
 * none for those. */
static gboolean can_synthesize(const fixture *frames) {
    const bg_recipe *recipe = bg_plan_describe(frames->plan)->recipe;
    const options *settings = &frames->settings;
    return recipe && !recipe->is_export && !fixture_is_for_python(frames) &&
           !(settings->given[OPT_PROVIDER] && settings->given[OPT_EXPECTED]);
}

json_t *bench_headroom(const fixture *frames, const double limits_ms[SPAN_COMPONENTS],
                       headroom_listener listener, GError **error) {
    search by = {.frames = frames, .limits_ms = limits_ms, .listener = listener};

    g_autoptr(json_t) candidates = json_null();
    if (can_synthesize(frames)) {
        by.load_name = "candidates";
        by.try_load = try_candidates;
        candidates =
            raise_load(&by, FIRST_CANDIDATES, bg_plan_describe(frames->plan)->anchors, error);
        if (!candidates)
            return NULL;
    }

    const options *settings = &frames->settings;
    by.rate = settings->given[OPT_RATE] ? options_real(settings, OPT_RATE) : USUAL_RATE;
    by.load_name = "streams";
    by.try_load = try_streams;
    g_autoptr(json_t) streams = raise_load(&by, 1, (guint)option_specs[OPT_STREAMS].max, error);
    if (!streams)
        return NULL;

    return json_pack("{s:f, s:f, s:f, s:O, s:O}", "backend_p99_max_ms", limits_ms[SPAN_BACKEND],
                     "stage_p99_max_ms", limits_ms[SPAN_STAGE], "rate_hz", by.rate, "candidates",
                     candidates, "streams", streams);
}
