#include "replay/program/metrics.h"

#include "samples/rows.h"
#include "samples/statistics.h"
#include "trace/event.h"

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

/* Input 0 is left out: it has the very first call, in which any decoder may set itself up. */
static json_t *first_decodes(const replay *measured) {
    json_t *list = json_array();
    for (int input = 1; input < WATCHED_INPUTS; input++) {
        const input_decodes *decodes = &measured->decodes[input];
        if (decodes->count > 1)
            json_array_append_new(
                list,
                json_pack("{s:f, s:f}", "first_ms", (double)decodes->first_ns / 1e6, "repeat_ms",
                          (double)decodes->later_ns / (double)(decodes->count - 1) / 1e6));
    }
    return list;
}

static json_t *what_ran(const replay *measured, const run_facts *facts) {
    const bg_plan_info *info = bg_plan_describe(measured->plan);
    const char *kernel = measured->provider ? measured->provider->name : info->kernel;
    const gboolean is_decodable = info->level_count > 0;
    const char *unnamed = is_decodable ? "custom" : "none";
    const char *dtype =
        is_decodable ? options_dtype_word(info->config->levels[0].conf.dtype) : NULL;

    json_t *ran = json_object();
    json_object_set_new(ran, "kernel", json_text(kernel));
    json_object_set_new(ran, "recipe", json_text(info->recipe ? info->recipe->name : unnamed));
    json_object_set_new(ran, "dtype", json_text(dtype));
    json_object_set_new(ran, "inputs", json_integer(measured->frames->frames->len));
    json_object_set_new(ran, "outputs_alike",
                        json_boolean(output_check_all_alike(measured->check)));
    json_object_set_new(ran, "first_frame_ms", json_real(measured->first_frame_ms));
    json_object_set_new(ran, "window_seconds", json_real(facts->window_seconds));
    json_object_set_new(ran, "clock_tick_ns", json_integer(facts->clock_tick_ns));
    json_object_set_new(ran, "sensors", sensors_history(facts->sensors));
    if (measured->provider)
        json_object_set_new(ran, "first_decodes", first_decodes(measured));
    return ran;
}

/* Between rounds, boxgate refills the buffers and checks the outputs, which is not the subject's
 * time. A paced run does that while it waits for the next release, and reports the rate it reached.
 */
static double throughput_of(const replay *measured, gsize frames, const run_facts *facts) {
    const double seconds =
        facts->is_paced ? facts->window_seconds : (double)measured->busy_ns / 1e9;

    /* A coarse clock may not have moved at all. The gate says so, if it gets this far. */
    return (double)frames / MAX(seconds, (double)facts->clock_tick_ns / 1e9);
}

json_t *metrics_of(const replay *measured, const samples *rows, const run_facts *facts) {
    json_t *out = json_object();
    json_object_set_new(out, "scenario_id", json_text(facts->scenario_id));
    json_object_set_new(out, "iterations", json_integer((json_int_t)rows->count));

    g_auto(distribution) response = distribution_of_span(rows->rows, rows->count, SPAN_RESPONSE);
    json_object_set_new(out, "throughput", json_real(throughput_of(measured, rows->count, facts)));
    json_object_set_new(out, "p50", json_real(percentile(&response, 0.5)));
    json_object_set_new(out, "p95", json_real(percentile(&response, 0.95)));
    json_object_set_new(out, "startup", json_real(facts->startup_ms));
    json_object_set_new(out, "rss_peak_kb", json_real(facts->rss_kb));

    /* No frame is ever dropped: a late one starts late, and a failed one fails the run. */
    json_object_set_new(out, "input_drop_count", json_integer(0));
    json_object_set_new(out, "output_drop_count", json_integer(0));

    json_object_set_new(out, "component_latency",
                        rows_of_samples(rows, facts->backend, TRACE_INSTANCE_ID));
    json_object_set_new(out, "measure_report", measure_report(facts->trace_folder));
    json_object_set_new(out, "power", sensors_power(facts->sensors));
    json_object_set_new(out, "work", work_done(measured->frames));
    json_object_set_new(out, "measured", what_ran(measured, facts));
    return out;
}
