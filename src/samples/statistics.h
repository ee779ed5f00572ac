/* The only place where a percentile is computed. */
#ifndef BOXGATE_SAMPLES_STATISTICS_H
#define BOXGATE_SAMPLES_STATISTICS_H

#include "base/json.h"
#include "samples/samples.h"

#define PERCENTILE_METHOD "linear interpolation at q*(n-1)"

/* One or more values in rising order. */
typedef struct {
    double *sorted;
    gsize count;
} distribution;

void distribution_clear(distribution *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(distribution, distribution_clear)

distribution distribution_of(const double *values, gsize count);
/* A span of the rows, in milliseconds. */
distribution distribution_of_span(const sample *rows, gsize count, span_kind span);
/* The same, less what each frame waited for a CPU within the span. */
distribution distribution_without_waits(const sample *rows, gsize count, span_kind span);

/* For q in 0..1, as Neat and NumPy compute it: 1..1000 has a p99 of 990.01. */
double percentile(const distribution *self, double q);
double percentile_of(const double *values, gsize count, double q);
gsize count_above(const distribution *self, double limit);

/* {"samples", "avg_ms", "p50_ms", "p95_ms", "p99_ms", "max_ms"} */
json_t *distribution_summary(const distribution *self);

/* The indices of the `wanted` highest values, highest first; returns how many there are. */
gsize highest_values(const double *values, gsize count, gsize *indices, gsize wanted);

/* The chance of `k` or fewer successes in `n` tries of chance `p`. */
double binomial_at_most(gsize k, gsize n, double p);

/* PROOF_NONE stands for a span that has no samples or no p99 limit. */
typedef enum { PROOF_NONE, PROOF_PASS, PROOF_FAIL, PROOF_NEITHER } p99_proof;

/* What `over` of `count` frames above a p99 limit prove at 99% confidence. */
p99_proof p99_confidence(gsize over, gsize count);

#endif
