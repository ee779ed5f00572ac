#include "report/rises.h"

#include "report/wording.h"

#include <math.h>

/* A p99 moves with its p50 and is noisier, so it counts only where it moved twice as far. */
static double weight_of(const history_step *found) {
    const double size = fabs(log(found->change.after / found->change.before));
    return found->statistic == STAT_P50 ? 2 * size : size;
}

const history_step *step_that_matters(const history_step *one, const history_step *other) {
    if (!one || !other)
        return one ? one : other;
    if (one->change.confirmed != other->change.confirmed)
        return one->change.confirmed ? one : other;
    return weight_of(one) >= weight_of(other) ? one : other;
}

const history_step *series_lasting_rise(const history_series *series) {
    const history_step *rise = NULL;
    for (guint i = 0; i < series->steps->len; i++) {
        const history_step *next = SERIES_STEP(series, i);
        if (step_percent(&next->change) > 0 && !next->change.is_undone)
            rise = step_that_matters(rise, next);
    }
    return rise;
}

char *wording_doubt(const step *change) {
    if (change->confirmed)
        return NULL;
    if (change->runs_since == 1)
        return g_strdup("one run so far");
    return g_strdup_printf("%zu of %zu runs so far", change->runs_at_level, change->runs_since);
}

static char *sentence_on(const history_series *series, const history_step *rise, guint others) {
    g_autofree char *name = wording_series(series), *doubt = wording_doubt(&rise->change);
    g_autofree char *revision = wording_revision(rise->run->result);
    g_autofree char *time = wording_time(rise->run->result);

    GString *text = g_string_new("");
    g_string_printf(text, "Slower since %s: the %s %s of %s rose by %.0f%%",
                    *revision ? revision
                    : *time   ? time
                              : rise->run->folder->label,
                    component_title(rise->component_id), statistic_name(rise->statistic), name,
                    step_percent(&rise->change));
    if (doubt)
        g_string_append_printf(text, ", in %s", doubt);
    if (others > 0)
        g_string_append_printf(text, ". %u more %s slower too", others, others == 1 ? "is" : "are");
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

char *wording_lasting_rise(const history *all) {
    const history_series *owner = NULL;
    const history_step *worst = NULL;
    guint count = 0;
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        const history_step *rise = series->deciding ? series_lasting_rise(series) : NULL;
        count += rise != NULL;
        if (step_that_matters(worst, rise) != worst) {
            owner = series;
            worst = rise;
        }
    }
    return worst ? sentence_on(owner, worst, count - 1) : NULL;
}
