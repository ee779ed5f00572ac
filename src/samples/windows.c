#include "samples/windows.h"

#include "samples/statistics.h"

#include <math.h>

enum { WINDOWS = 10 };

static json_t *mean_reading(const json_t *sensors, const char *key, double from_ns, double to_ns) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < json_array_size(sensors); i++) {
        const json_t *reading = json_array_get(sensors, i);
        double time_ns = json_number_at(reading, "time_ns");
        if (time_ns >= from_ns && time_ns <= to_ns && json_is_number(json_at(reading, key))) {
            sum += json_number_at(reading, key);
            count++;
        }
    }
    return count > 0 ? json_real(sum / count) : json_null();
}

/* Drift is a change of over 10% that also stands out from the usual step between neighbours. */
static gboolean is_drift(const double *log_medians, gsize count) {
    double steps[WINDOWS];
    for (gsize i = 1; i < count; i++)
        steps[i - 1] = fabs(log_medians[i] - log_medians[i - 1]);
    return count >= 5 && fabs(log_medians[count - 1] - log_medians[0]) >
                             fmax(log(1.1), 3 * percentile_of(steps, count - 1, 0.5));
}

json_t *windows_summary(const samples *rows, const json_t *sensors) {
    const sample *next = rows->rows, *end = next + rows->count;
    const double start = (double)next->release_ns,
                 length = ((double)end[-1].release_ns - start) / WINDOWS;
    double log_medians[WINDOWS] = {0};
    gsize filled = 0;
    json_t *windows = json_array();
    for (int w = 0; w < WINDOWS; w++) {
        const sample *first = next;
        double from = start + w * length, to = from + length;
        while (next < end && (w == WINDOWS - 1 || (double)next->release_ns < to))
            next++;
        if (next == first)
            continue;
        g_auto(distribution) ms = distribution_of_span(first, (gsize)(next - first), SPAN_STAGE);
        log_medians[filled++] = log(fmax(percentile(&ms, 0.5), 1e-6));
        json_t *window =
            json_pack("{s:f, s:f, s:o?, s:o?}", "from_s", (from - start) / 1e9, "to_s",
                      (to - start) / 1e9, "cpu_mhz", mean_reading(sensors, "cpu_mhz", from, to),
                      "temperature_c", mean_reading(sensors, "temperature_c", from, to));
        json_object_update_new(window, distribution_summary(&ms));
        json_array_append_new(windows, window);
    }
    return json_pack("{s:o, s:f, s:b}", "windows", windows, "drift_percent",
                     100 * expm1(log_medians[MAX(filled, 1) - 1] - log_medians[0]), "drifting",
                     is_drift(log_medians, filled));
}

json_t *pacing_summary(const samples *rows, double rate) {
    g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, SPAN_LATENESS);
    return json_pack("{s:f, s:I, s:f, s:f}", "rate_hz", rate, "late_starts",
                     (json_int_t)count_above(&ms, 100 / rate), "p99_ms", percentile(&ms, 0.99),
                     "max_ms", percentile(&ms, 1));
}
