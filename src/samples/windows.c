#include "samples/windows.h"

#include "samples/statistics.h"

#include <math.h>

enum { WINDOWS = 10, LEAST_WINDOWS_FOR_DRIFT = 5 };

static json_t *mean_of_sensor(const json_t *sensors, const char *key, double from_ns,
                              double to_ns) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < json_array_size(sensors); i++) {
        const json_t *values = json_array_get(sensors, i);
        double time_ns = json_number_at(values, "time_ns");
        if (time_ns >= from_ns && time_ns <= to_ns && json_is_number(json_at(values, key))) {
            sum += json_number_at(values, key);
            count++;
        }
    }

    /* json_real() gives NULL for a sum that has overflowed. */
    json_t *mean = count > 0 ? json_real(sum / count) : NULL;
    return mean ? mean : json_null();
}

/* Drift is a change of over 10% that also stands out from the usual step between neighbours. */
static gboolean is_drift(const double *log_medians, gsize count) {
    if (count < LEAST_WINDOWS_FOR_DRIFT)
        return FALSE;

    double steps[WINDOWS];
    for (gsize i = 1; i < count; i++)
        steps[i - 1] = fabs(log_medians[i] - log_medians[i - 1]);

    const double change = fabs(log_medians[count - 1] - log_medians[0]);
    return change > fmax(log(1.1), 3 * percentile_of(steps, count - 1, 0.5));
}

static json_t *window_to_json(double start_ns, double from_ns, double to_ns, const distribution *ms,
                              const json_t *sensors) {
    json_t *window = json_object();
    json_object_set_new(window, "from_s", json_real((from_ns - start_ns) / 1e9));
    json_object_set_new(window, "to_s", json_real((to_ns - start_ns) / 1e9));
    json_object_set_new(window, "cpu_mhz", mean_of_sensor(sensors, "cpu_mhz", from_ns, to_ns));
    json_object_set_new(window, "temperature_c",
                        mean_of_sensor(sensors, "temperature_c", from_ns, to_ns));
    json_object_update_new(window, distribution_summary(ms));
    return window;
}

json_t *windows_summary(const samples *rows, const json_t *sensors) {
    const sample *next = rows->rows, *end = next + rows->count;
    const double start_ns = (double)next->release_ns;
    const double length_ns = ((double)end[-1].release_ns - start_ns) / WINDOWS;

    double log_medians[WINDOWS] = {0};
    gsize filled = 0;
    json_t *windows = json_array();
    for (int w = 0; w < WINDOWS; w++) {
        const double from_ns = start_ns + w * length_ns, to_ns = from_ns + length_ns;
        const sample *first = next;
        while (next < end && (w == WINDOWS - 1 || (double)next->release_ns < to_ns))
            next++;
        if (next == first)
            continue;

        g_auto(distribution) ms = distribution_of_span(first, (gsize)(next - first), SPAN_STAGE);
        log_medians[filled++] = log(fmax(percentile(&ms, 0.5), 1e-6));
        json_array_append_new(windows, window_to_json(start_ns, from_ns, to_ns, &ms, sensors));
    }

    const double drift_percent = 100 * expm1(log_medians[MAX(filled, 1) - 1] - log_medians[0]);
    return json_pack("{s:o, s:f, s:b}", "windows", windows, "drift_percent", drift_percent,
                     "drifting", is_drift(log_medians, filled));
}

json_t *pacing_summary(const samples *rows, double rate) {
    /* A start counts as late if it is more than a tenth of the period behind. */
    const double tenth_of_period_ms = 100 / rate;

    g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, SPAN_LATENESS);
    return json_pack("{s:f, s:I, s:f, s:f}", "rate_hz", rate, "late_starts",
                     (json_int_t)count_above(&ms, tenth_of_period_ms), "p99_ms",
                     percentile(&ms, 0.99), "max_ms", percentile(&ms, 1));
}
