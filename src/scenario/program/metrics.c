#include "scenario/program/metrics.h"

#include "samples/statistics.h"
#include "trace/event.h"

static json_t *component_rows(const samples *rows, const char *backend) {
    json_t *components = json_object();
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const span_component *component = &span_components[span];
        g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, span);
        json_t *row = json_pack("{s:s, s:s, s:s, s:s, s:s, s:b, s:b}", "backend", backend, "phase",
                                component->phase, "kernel_name", component->id, "stage_name",
                                "boxdecode", "plugin_instance_id", TRACE_INSTANCE_ID, "reliable",
                                TRUE, "percentiles_available", TRUE);
        json_object_update_new(row, distribution_summary(&ms));
        json_object_set_new(components, component->id, json_pack("[o]", row));
    }
    return components;
}

static json_t *measure_report(const char *trace_folder) {
    return json_pack("{s:s, s:i, s:{s:b, s:s, s:s, s:o, s:[]}}", "schema",
                     "sima.neat.measure_report", "schema_version", 1, "plugin_latency", "requested",
                     TRUE, "status", "collected", "source", trace_folder ? "lttng" : "samples",
                     "trace_dir", json_text(trace_folder), "warnings");
}

/* The options in force: those given, then a fixture.json's, then the defaults. */
static json_t *work_done(const fixture *frames) {
    g_auto(options) work = {0};
    options_inherit(&work, &frames->settings);
    options_fill_defaults(&work, OPTIONS_DECODE | OPTIONS_WORK);
    g_clear_pointer(&work.given[OPT_ITERATIONS], g_free);
    return options_to_json(&work, OPTIONS_DECODE | OPTIONS_WORK);
}

static json_t *what_ran(const replay *measured, const run_facts *facts) {
    const bg_plan_info *info = bg_plan_describe(measured->plan);

    return json_pack("{s:o, s:s, s:s, s:i, s:s, s:f, s:f, s:I, s:o}", "kernel",
                     json_text(measured->provider ? measured->provider->name : info->kernel),
                     "recipe", info->recipe ? info->recipe->name : "custom", "dtype",
                     options_word(OPT_DTYPE, (int)info->config->levels[0].conf.dtype), "inputs",
                     measured->frames->frames->len, "fixture_sha256", facts->fixture_digest,
                     "first_frame_ms", measured->first_frame_ms, "window_seconds",
                     facts->window_seconds, "clock_tick_ns", (json_int_t)facts->clock_tick_ns,
                     "sensors", sensors_history(facts->sensors));
}

json_t *metrics_of(const replay *measured, const samples *rows, const run_facts *facts) {
    g_auto(distribution) response = distribution_of_span(rows->rows, rows->count, SPAN_RESPONSE);
    /* No frame is ever dropped: a late one starts late, and a failed one fails the run. */
    return json_pack("{s:o, s:I, s:f, s:f, s:f, s:f, s:f, s:i, s:i, s:o, s:o, s:o, s:o, s:o}",
                     "scenario_id", json_text(facts->scenario_id), "iterations",
                     (json_int_t)rows->count, "throughput",
                     (double)rows->count / facts->window_seconds, "p50", percentile(&response, 0.5),
                     "p95", percentile(&response, 0.95), "startup", facts->startup_ms,
                     "rss_peak_kb", facts->rss_kb, "input_drop_count", 0, "output_drop_count", 0,
                     "component_latency", component_rows(rows, facts->backend), "measure_report",
                     measure_report(facts->trace_folder), "power", sensors_power(facts->sensors),
                     "work", work_done(measured->frames), "measured", what_ran(measured, facts));
}
