#include "gate/recording/limits.h"

#include "base/error.h"
#include "samples/headings.h"

#include <math.h>

static void clear_id(gpointer limits) {
    g_free(((component_limits *)limits)->id);
}

GArray *span_limits_new(void) {
    GArray *self = g_array_new(FALSE, FALSE, sizeof(component_limits));
    g_array_set_clear_func(self, clear_id);
    return self;
}

void span_limits_add(GArray *self, const char *id, gint64 min_samples, double p99_ms) {
    const component_limits added = {.id = g_strdup(id),
                                    .required = TRUE,
                                    .min_samples = min_samples,
                                    .p99_max_ms = p99_ms,
                                    .max_max_ms = NAN};
    g_array_append_val(self, added);
}

component_limits *span_limits_of(const GArray *self, const char *id) {
    for (guint i = 0; i < self->len; i++)
        if (g_str_equal(g_array_index(self, component_limits, i).id, id))
            return &g_array_index(self, component_limits, i);
    return NULL;
}

static gboolean add_once(GArray *self, const char *name, double p99_ms, GError **error) {
    if (span_limits_of(self, component_named(name)))
        return FAIL(error, "%s is given two limits", name);
    span_limits_add(self, component_named(name), SAMPLES_FOR_A_P99, p99_ms);
    return TRUE;
}

static gboolean add_typed(GArray *self, const GMatchInfo *match, GError **error) {
    g_autofree char *name = g_match_info_fetch(match, 1), *number = g_match_info_fetch(match, 2);
    g_autofree char *unit = g_match_info_fetch(match, 3);
    const double ms = rint(g_ascii_strtod(number, NULL) * unit_in_ns(unit, strlen(unit))) / 1e6;
    if (ms <= 0 || ms > 1e9)
        return FAIL(
            error,
            "--limit %s=%s%s: a limit is above 0, and has the unit ns, us, ms or s, as in %s=16ms",
            name, number, unit, name);
    return add_once(self, name, ms, error);
}

/* A name may have commas and equals signs, as C++'s templates do, so a limit ends at its time. */
static gboolean add_all_typed(GArray *self, const char *text, GError **error) {
    g_autoptr(GRegex) one =
        g_regex_new("^(.+?)=([0-9]*\\.?[0-9]+(?:e-?[0-9]+)?) ?([^,=0-9]*)(?:,|$)", 0, 0, NULL);
    if (!g_utf8_validate(text, -1, NULL))
        return FAIL(error, "--limit is not UTF-8");

    while (*text) {
        g_autoptr(GMatchInfo) match = NULL;
        int end;
        if (!g_regex_match(one, text, 0, &match))
            return FAIL(error, "--limit %s does not have the form NAME=TIME, as in inference=16ms",
                        text);
        if (!add_typed(self, match, error))
            return FALSE;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        text += end;
    }
    return TRUE;
}

GArray *span_limits_given(const options *given, GError **error) {
    g_autoptr(GArray) self = span_limits_new();
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (given->given[limit_option(span)])
            span_limits_add(self, span_components[span].id, SAMPLES_FOR_A_P99,
                            options_real(given, limit_option(span)));

    const char *typed = given->given[OPT_LIMIT];
    return !typed || add_all_typed(self, typed, error) ? g_steal_pointer(&self) : NULL;
}

scenario_limits *baseline_of_spans(const char *scenario_id, const GArray *spans, GError **error) {
    /* A recording has no metrics, so their limits stay 0. */
    const scenario_limits draft = {.scenario_id = (char *)scenario_id,
                                   .model_id = (char *)"recorded",
                                   .pipeline_id = (char *)"recorded",
                                   .run_mode = (char *)"sync",
                                   .iterations = SAMPLES_FOR_A_P99,
                                   .components = {(component_limits *)spans->data, spans->len}};
    g_autoptr(json_t) object = limits_to_json(&draft);
    return limits_from_json(object, scenario_id, error);
}
