/* Change points by bottom-up merging. Every run starts as a segment of its own, and the weakest
 * boundary that is no step is removed until only steps are left. Unlike splitting from the top,
 * this also finds a regression that was later mended, whose two sides have the same mean.
 *
 * All arithmetic is on logarithms, so a difference of 0.05 is about 5%. */
#include "analysis/steps.h"

#include "samples/statistics.h"

#include <math.h>

#define SMALLEST_STEP 0.02
/* The standard deviation between runs on a quiet board, and the most that still counts as quiet. */
#define USUAL_SPREAD 0.015
#define QUIET_SPREAD 0.023
/* How many runs' weight USUAL_SPREAD has beside the spread that a quiet series shows. */
#define USUAL_SPREAD_WEIGHT 6
/* In standard deviations. */
#define OUTLIER_DISTANCE 4.5
/* A ratio that is worth showing however few or noisy the runs are. */
#define FAR_ABOVE 1.5

enum { SHORTEST_SEGMENT = 2, RUNS_TO_JUDGE_THE_LATEST = 4 };

/* The runs that are not outliers. Prefix sums give any range's mean and variance at once. */
typedef struct {
    gsize count;
    gsize *index;           /* of each in the caller's values */
    double *sums, *squares; /* of the first i logs, so each has count + 1 entries */
} series;

/* Two neighbouring segments: the runs from `begin` to `at`, and from `at` to `end`. */
typedef struct {
    gsize begin, at, end;
} split;

static void series_add(series *self, gsize index, double value) {
    self->index[self->count] = index;
    self->sums[self->count + 1] = self->sums[self->count] + value;
    self->squares[self->count + 1] = self->squares[self->count] + value * value;
    self->count++;
}

static double mean(const series *self, gsize begin, gsize end) {
    return (self->sums[end] - self->sums[begin]) / (double)(end - begin);
}

/* The sum of squared distances from the range's mean. */
static double scatter(const series *self, gsize begin, gsize end) {
    double sum = self->sums[end] - self->sums[begin];
    return fmax(self->squares[end] - self->squares[begin] - sum * mean(self, begin, end), 0);
}

static double size_of(const series *self, split where) {
    return mean(self, where.at, where.end) - mean(self, where.begin, where.at);
}

/* The scatter that is left within the two segments. It is never zero, so it can be divided by. */
static double residual(const series *self, split where) {
    return scatter(self, where.begin, where.at) + scatter(self, where.at, where.end) + 1e-10;
}

/* The scatter that the boundary explains. */
static double gain(const series *self, split where) {
    double before = (double)(where.at - where.begin), after = (double)(where.end - where.at);
    return pow(size_of(self, where), 2) * before * after / (before + after);
}

static double degrees_of_freedom(split where) {
    return (double)(where.end - where.begin - 2);
}

/* A longer series has more places for chance to look like a step, so both tests ask more of it. */
static double search_penalty(const series *self) {
    return 3 * log((double)self->count);
}

/* A likelihood-ratio test that assumes nothing about the spread. */
static gboolean stands_out(const series *self, split where) {
    double ratio = degrees_of_freedom(where) * log1p(gain(self, where) / residual(self, where));
    return ratio > 5.5 + search_penalty(self);
}

/* A dozen runs tell their own spread so poorly that the test above misses a third of all 5% steps
 * on a quiet board. So where the runs look quiet, they are taken to be about as quiet as usual. */
static gboolean stands_out_if_quiet(const series *self, split where) {
    const double usual = USUAL_SPREAD * USUAL_SPREAD, freedom = degrees_of_freedom(where);
    if (residual(self, where) > freedom * QUIET_SPREAD * QUIET_SPREAD)
        return FALSE;

    double variance =
        (residual(self, where) + USUAL_SPREAD_WEIGHT * usual) / (freedom + USUAL_SPREAD_WEIGHT);
    return gain(self, where) / fmax(variance, usual) > 2.7 + search_penalty(self);
}

/* Two runs make a level only at an end of the series. Between two others, they are outliers. */
static gsize first_place(split where) {
    return where.begin + SHORTEST_SEGMENT + (where.begin > 0);
}

static gboolean has_room_after(const series *self, split where) {
    return where.at + SHORTEST_SEGMENT + (where.end < self->count) <= where.end;
}

static gboolean is_step(const series *self, split where) {
    if (where.at < first_place(where) || !has_room_after(self, where))
        return FALSE;
    return fabs(size_of(self, where)) >= SMALLEST_STEP &&
           (stands_out(self, where) || stands_out_if_quiet(self, where));
}

/* `bounds` has the start of each segment, and then the end of the last. */
static split split_at(const GArray *bounds, guint boundary) {
    const gsize *at = &g_array_index(bounds, gsize, boundary);
    return (split){at[-1], at[0], at[1]};
}

/* The place between the neighbouring boundaries that explains most. */
static split best_place(const series *self, split where) {
    split best = {where.begin, first_place(where), where.end};
    if (!has_room_after(self, best))
        return where;

    for (split next = best; has_room_after(self, next); next.at++)
        if (gain(self, next) > gain(self, best))
            best = next;
    return best;
}

/* The likelihood of a step's place, relative to the best place. */
static double likelihood(const series *self, split place, split best) {
    return pow(residual(self, best) / residual(self, place), degrees_of_freedom(best) / 2);
}

/* The median of the places by their likelihood. That is the best place when the step is sharp. When
 * noise blurs it, the median is less often far off. */
static gsize median_place(const series *self, split best) {
    const split first = {best.begin, first_place(best), best.end};
    double total = 0;
    for (split next = first; has_room_after(self, next); next.at++)
        total += likelihood(self, next, best);

    split median = first;
    double below = likelihood(self, median, best);
    while (below < total / 2) {
        median.at++;
        below += likelihood(self, median, best);
    }
    return median.at;
}

/* The boundary that explains least among those that are no steps, or 0 if all are steps. */
static guint weakest_boundary(const series *self, const GArray *bounds) {
    guint weakest = 0;
    double least = INFINITY;
    for (guint boundary = 1; boundary + 1 < bounds->len; boundary++) {
        split where = split_at(bounds, boundary);
        if (gain(self, where) < least && !is_step(self, where)) {
            weakest = boundary;
            least = gain(self, where);
        }
    }
    return weakest;
}

static GArray *segment(const series *self) {
    GArray *bounds = g_array_new(FALSE, FALSE, sizeof(gsize));
    for (gsize i = 0; i <= self->count; i++)
        g_array_append_val(bounds, i);

    for (guint removed; (removed = weakest_boundary(self, bounds)) != 0;) {
        g_array_remove_index(bounds, removed);

        /* The boundaries on either side have more room now, and may fit better elsewhere. */
        for (guint boundary = MAX(removed - 1, 1);
             boundary <= removed && boundary + 1 < bounds->len; boundary++)
            g_array_index(bounds, gsize, boundary) =
                best_place(self, split_at(bounds, boundary)).at;
    }
    return bounds;
}

/* The standard deviation, from the median distance between neighbours: neither steps nor outliers
 * move that much. For normal noise it is 0.954 standard deviations. */
static double robust_spread(const double *logs, gsize count) {
    g_autofree double *distances = g_new(double, count - 1);
    for (gsize i = 0; i + 1 < count; i++)
        distances[i] = fabs(logs[i + 1] - logs[i]);
    return percentile_of(distances, count - 1, 0.5) / 0.954;
}

/* Whether a run is far from the median of the five around it, which catches two bad runs in a row.
 * Near an end, where two runs may be a new level, it must be far from each of its neighbours. */
static gboolean is_outlier(const double *logs, gsize count, gsize i, double far) {
    if (i >= 2 && i + 2 < count)
        return fabs(logs[i] - percentile_of(logs + i - 2, 5, 0.5)) > far;

    double over_previous = logs[i] - logs[i > 0 ? i - 1 : i + 1];
    double over_next = logs[i] - logs[i + 1 < count ? i + 1 : i - 1];
    return fmin(over_previous, over_next) > far || fmax(over_previous, over_next) < -far;
}

static void add_step(GArray *steps, const series *self, split where, gboolean confirmed) {
    step found = {.index = self->index[where.at],
                  .before = exp(mean(self, where.begin, where.at)),
                  .after = exp(mean(self, where.at, where.end)),
                  .confirmed = confirmed,
                  .runs_at_level = where.end - where.at,
                  .runs_since = where.end - where.at};
    g_array_append_val(steps, found);
}

static void add_steps(GArray *steps, series *self, const double *logs, gsize count) {
    const double far = OUTLIER_DISTANCE * fmax(robust_spread(logs, count), USUAL_SPREAD);
    for (gsize i = 0; i < count; i++)
        if (!is_outlier(logs, count, i, far))
            series_add(self, i, logs[i]);
    if (self->count == 0)
        return;

    g_autoptr(GArray) bounds = segment(self);
    for (guint boundary = 1; boundary + 1 < bounds->len; boundary++) {
        g_array_index(bounds, gsize, boundary) = median_place(self, split_at(bounds, boundary));
        add_step(steps, self, split_at(bounds, boundary), TRUE);
    }

    /* An outlier at the very end may be the start of a step, which is when a team wants to know. */
    split latest = {g_array_index(bounds, gsize, bounds->len - 2), self->count, self->count + 1};
    if (!is_outlier(logs, count, count - 1, far) || self->count < RUNS_TO_JUDGE_THE_LATEST)
        return;
    series_add(self, count - 1, logs[count - 1]);
    if (fabs(size_of(self, latest)) > far)
        add_step(steps, self, latest, FALSE);
}

static step *last_step(const GArray *steps) {
    return steps->len > 0 ? &g_array_index(steps, step, steps->len - 1) : NULL;
}

/* The latest runs that are far above the level that began at `from`, with at most one run between
 * any two. It has none unless the very latest is one, or they come and go up to the end. */
static step high_runs_at_end(const double *logs, gsize count, gsize from) {
    g_auto(distribution) earlier = distribution_of(logs + from, count - 1 - from);
    const double level = earlier.sorted[(earlier.count - 1) / 2];
    step high = {.index = count, .before = exp(level)};
    double sum = 0;
    for (gsize i = count - 1; i > from && i + 2 >= high.index; i--) {
        if (logs[i] - level >= log(FAR_ABOVE)) {
            high.index = i;
            high.runs_at_level++;
            sum += logs[i];
        }
    }

    high.runs_since = count - high.index;
    const gboolean is_one_spell = high.runs_since - high.runs_at_level <= 1;
    if (high.runs_at_level == 0 || (is_one_spell && logs[count - 1] - level < log(FAR_ABOVE)))
        return (step){0};
    high.after = exp(sum / (double)high.runs_at_level);
    return high;
}

/* The tests above need four runs, and take runs that go up and down for noise. */
static void add_high_runs(GArray *steps, const double *logs, gsize count) {
    guint confirmed = steps->len;
    if (confirmed > 0 && !last_step(steps)->confirmed)
        confirmed--;

    const gsize from = confirmed > 0 ? g_array_index(steps, step, confirmed - 1).index : 0;
    const step high = from + 1 < count ? high_runs_at_end(logs, count, from) : (step){0};
    if (high.runs_at_level > 0) {
        g_array_set_size(steps, confirmed);
        g_array_append_val(steps, high);
    }
}

/* One good run undoes nothing: it may be luck. */
static void mark_undone(GArray *steps) {
    for (guint i = 0; i < steps->len; i++) {
        step *earlier = &g_array_index(steps, step, i);
        const double halfway = sqrt(earlier->before * earlier->after);
        for (const step *later = earlier + 1; later <= last_step(steps); later++)
            earlier->is_undone |=
                later->confirmed && (later->after < halfway) == (earlier->before < halfway);
    }
}

GArray *steps_find(const double *values, gsize count) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(step));
    g_autofree double *logs = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        logs[i] = log(values[i]);

    g_autofree gsize *index = g_new(gsize, count);
    g_autofree double *sums = g_new0(double, count + 1);
    g_autofree double *squares = g_new0(double, count + 1);
    series runs = {.index = index, .sums = sums, .squares = squares};
    if (count / 2 >= SHORTEST_SEGMENT)
        add_steps(steps, &runs, logs, count);
    add_high_runs(steps, logs, count);
    mark_undone(steps);
    return steps;
}

double step_percent(const step *self) {
    return 100 * (self->after / self->before - 1);
}
