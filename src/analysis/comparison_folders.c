/* Which attempts of two results folders are compared. */
#include "analysis/comparison.h"

#include "analysis/history.h"
#include "base/error.h"

static const char *machine_of(const standing *scenario) {
    return *scenario->machine ? scenario->machine : "an unnamed machine";
}

static gboolean has_canonical(const standing *scenario) {
    for (guint i = 0; i < scenario->attempts->len; i++)
        if (((const attempt *)scenario->attempts->pdata[i])->record->request->canonical)
            return TRUE;
    return FALSE;
}

/* Its canonical attempts if it has any, and else its diagnostic ones; newest first. */
static GPtrArray *attempts_that_count(const standing *scenario) {
    const gboolean canonical = has_canonical(scenario);
    GPtrArray *attempts = g_ptr_array_new();
    for (guint i = scenario->attempts->len; i-- > 0;) {
        attempt *next = scenario->attempts->pdata[i];
        if (next->record->request->canonical == canonical && !next->record->request->instrumented)
            g_ptr_array_add(attempts, next);
    }
    return attempts;
}

static gboolean is_repeat(const attempt_request *a, const attempt_request *b) {
    return !work_difference(&a->identity.work, &b->identity.work) && a->traced == b->traced &&
           subject_equal(&a->identity.subject, &b->identity.subject);
}

/* The latest measurement, and the earlier ones of the same programs doing the same work. */
static GPtrArray *measurements_of(const standing *scenario) {
    g_autoptr(GPtrArray) attempts = attempts_that_count(scenario);
    GPtrArray *results = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++) {
        const attempt *next = attempts->pdata[i];
        const attempt_result *latest = results->len > 0 ? results->pdata[0] : NULL;
        if (attempt_is_measurement(next) &&
            (!latest || is_repeat(latest->request, next->record->request)))
            g_ptr_array_add(results, next->record);
    }
    return results;
}

/* The attempt that keeps a standing's measurements from speaking for it, or NULL. */
static const attempt *unmeasured_attempt(const standing *scenario) {
    const attempt_result *deciding = scenario->deciding->record;
    g_autoptr(GPtrArray) attempts = attempts_that_count(scenario);
    if (attempts->len == 0)
        return scenario->deciding;
    if (!attempt_is_measurement(attempts->pdata[0]))
        return attempts->pdata[0];

    gboolean failure_stands =
        deciding->status == STATUS_FAIL && !reason_is_regression(deciding->reason);
    return failure_stands ? scenario->deciding : NULL;
}

static void check_side_b(comparison *self, const standing *scenario) {
    const attempt *unmeasured = unmeasured_attempt(scenario);
    if (unmeasured) {
        const attempt_result *result = unmeasured->record;
        const char *code = reason_code(result->reason);
        ADD_SENTENCE(self->problems, "B did not measure %s on %s (%s): %s", scenario->id,
                     machine_of(scenario), code ? code : status_name(result->status),
                     result->detail);
        if (scenario->next_step)
            ADD_SENTENCE(self->notes, "%s", scenario->next_step);
    } else if (scenario->status == STATUS_FAIL) {
        ADD_SENTENCE(self->problems, "In B, %s fails on %s: %s%s%s", scenario->id,
                     machine_of(scenario), scenario->deciding->record->detail,
                     scenario->note ? " " : "", scenario->note ? scenario->note : "");
    } else if (scenario->status != STATUS_PASS) {
        ADD_SENTENCE(self->notes, "In B, %s stands as %s on %s; `boxgate verify` says why.",
                     scenario->id, status_name(scenario->status), machine_of(scenario));
    }
}

/* Gives the scenario's standing on that machine, and else its only one. */
static const standing *standing_in(const results_folder *folder, const char *id,
                                   const char *machine) {
    const standing *only = NULL;
    guint count = 0;
    for (guint i = 0; i < folder->standings->len; i++) {
        const standing *next = folder->standings->pdata[i];
        if (!g_str_equal(next->id, id))
            continue;
        if (machine && g_str_equal(next->machine, machine))
            return next;
        only = next;
        count++;
    }
    return count == 1 ? only : NULL;
}

/* Two machines are compared with each other only where each folder has just one. */
static const standing *counterpart(const results_folder *a, const results_folder *b,
                                   const standing *first) {
    const standing *second = standing_in(b, first->id, first->machine);
    if (second && !g_str_equal(first->machine, second->machine) && !standing_in(a, first->id, NULL))
        return NULL;
    return second;
}

static gboolean add_scenario(comparison *self, const standing *first, const standing *second,
                             GError **error) {
    if (unmeasured_attempt(second))
        return TRUE;

    g_autoptr(GPtrArray) before = measurements_of(first);
    g_autoptr(GPtrArray) after = measurements_of(second);
    if (before->len == 0) {
        ADD_SENTENCE(self->notes, "A has no reliable measurement of %s on %s.", first->id,
                     machine_of(first));
        return TRUE;
    }
    if (!comparison_possible(before->pdata[0], after->pdata[0], NULL, error))
        return FAIL_IN(error, first->id);

    if (!g_str_equal(first->machine, second->machine))
        ADD_SENTENCE(self->notes, "The machines differ: A ran %s on %s, and B on %s.", first->id,
                     machine_of(first), machine_of(second));
    comparison_add(self, before, after);
    return TRUE;
}

/* A scenario that both sides skipped is no loss. */
static gboolean both_skipped(const standing *first, const standing *second) {
    return first && first->status == STATUS_SKIP && second->status == STATUS_SKIP;
}

gboolean comparison_add_folders(comparison *self, const results_folder *a, const results_folder *b,
                                GError **error) {
    const results_folder *damaged = a->problems->len > 0 ? a : b;
    if (damaged->problems->len > 0)
        return FAIL(error, "%s: %s", damaged->label, (char *)damaged->problems->pdata[0]);

    for (guint i = 0; i < b->standings->len; i++) {
        const standing *second = b->standings->pdata[i];
        const standing *first = counterpart(b, a, second);
        if (!both_skipped(first, second) && (first || second->status == STATUS_FAIL))
            check_side_b(self, second);
        if (!first)
            ADD_SENTENCE(self->notes, "Only B has %s on %s.", second->id, machine_of(second));
    }

    for (guint i = 0; i < a->standings->len; i++) {
        const standing *first = a->standings->pdata[i];
        const standing *second = counterpart(a, b, first);
        if (!second)
            ADD_SENTENCE(self->problems, "B lacks %s on %s, which A has. Run it into %s%s.",
                         first->id, machine_of(first), b->is_unpacked ? "an unpacked copy of " : "",
                         b->label);
        else if (!add_scenario(self, first, second, error))
            return FALSE;
    }

    if (self->changes.count > 0 || self->problems->len > 0)
        return TRUE;
    return FAIL(error, "the folders cannot be compared: they share no scenario with a reliable "
                       "measurement of its spans");
}
