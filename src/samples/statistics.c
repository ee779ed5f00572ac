#include "samples/statistics.h"

#include <math.h>

/* A byte of a key whose order is that of the values. */
static guint8 key_byte(double value, int byte) {
    guint64 bits;
    memcpy(&bits, &value, sizeof bits);
    return (guint8)((bits >> 63 ? ~bits : bits | G_GUINT64_CONSTANT(1) << 63) >> 8 * byte);
}

/* A radix sort, since qsort() would take half the time of judging a long recording. An even number
 * of passes leaves the values where they were. */
static distribution sort_in_place(double *values, gsize count) {
    g_autofree double *spare = g_new(double, count);
    for (int byte = 0; byte < (int)sizeof *values; byte++) {
        const double *from = byte % 2 ? spare : values;
        double *to = byte % 2 ? values : spare;
        gsize next[G_MAXUINT8 + 2] = {0};
        for (gsize i = 0; i < count; i++)
            next[key_byte(from[i], byte) + 1]++;
        for (int key = 0; key < G_MAXUINT8; key++)
            next[key + 1] += next[key];
        for (gsize i = 0; i < count; i++)
            to[next[key_byte(from[i], byte)]++] = from[i];
    }
    return (distribution){values, count};
}

void distribution_clear(distribution *self) {
    g_clear_pointer(&self->sorted, g_free);
}

distribution distribution_of(const double *values, gsize count) {
    return sort_in_place(g_memdup2(values, count * sizeof *values), count);
}

distribution distribution_of_span(const sample *rows, gsize count, span_kind span) {
    double *values = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        values[i] = sample_ms(&rows[i], span);
    return sort_in_place(values, count);
}

distribution distribution_without_waits(const sample *rows, gsize count, span_kind span) {
    double *values = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        values[i] = sample_ms(&rows[i], span) - sample_wait_ms(&rows[i], span);
    return sort_in_place(values, count);
}

double percentile(const distribution *self, double q) {
    double place = q * (double)(self->count - 1);
    gsize below = (gsize)place, above = MIN(below + 1, self->count - 1);
    return self->sorted[below] +
           (self->sorted[above] - self->sorted[below]) * (place - (double)below);
}

double percentile_of(const double *values, gsize count, double q) {
    g_auto(distribution) sorted = distribution_of(values, count);
    return percentile(&sorted, q);
}

gsize count_above(const distribution *self, double limit) {
    gsize within = self->count;
    while (within > 0 && self->sorted[within - 1] > limit)
        within--;
    return self->count - within;
}

json_t *distribution_summary(const distribution *self) {
    double sum = 0;
    for (gsize i = 0; i < self->count; i++)
        sum += self->sorted[i];
    return json_pack("{s:I, s:f, s:f, s:f, s:f, s:f}", "samples", (json_int_t)self->count, "avg_ms",
                     sum / (double)self->count, "p50_ms", percentile(self, 0.5), "p95_ms",
                     percentile(self, 0.95), "p99_ms", percentile(self, 0.99), "max_ms",
                     percentile(self, 1));
}

gsize highest_values(const double *values, gsize count, gsize *indices, gsize wanted) {
    gsize found = 0;
    for (gsize i = 0; i < count; i++) {
        if (found == wanted && values[i] <= values[indices[found - 1]])
            continue;
        gsize at = found < wanted ? found++ : found - 1;
        for (; at > 0 && values[indices[at - 1]] < values[i]; at--)
            indices[at] = indices[at - 1];
        indices[at] = i;
    }
    return found;
}

double binomial_at_most(gsize k, gsize n, double p) {
    double log_term = (double)n * log1p(-p), sum = exp(log_term);
    for (gsize i = 1; i <= k && i <= n; i++) {
        log_term += log((double)(n - i + 1) / (double)i * p / (1 - p));
        sum += exp(log_term);
    }
    return sum;
}

p99_proof p99_confidence(gsize over, gsize count) {
    if (binomial_at_most(over, count, 0.01) <= 0.01)
        return PROOF_PASS;
    return over > 0 && binomial_at_most(over - 1, count, 0.01) >= 0.99 ? PROOF_FAIL : PROOF_NEITHER;
}
