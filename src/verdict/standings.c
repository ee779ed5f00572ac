#include "verdict/standings.h"

#include "verdict/order.h"

/* All that the rules look at, for one scenario. */
typedef struct {
    const GPtrArray *attempts; /* on every machine */
    const launch_order *order;
    const advice_place *place;
} scenario_history;

static const attempt_request *request_of(const attempt *self) {
    return self->record->request;
}

static const attempt_identity *identity_of(const attempt *self) {
    return &self->record->request->identity;
}

static gboolean is_canonical(const attempt *self, status wanted) {
    return request_of(self)->canonical && self->record->status == wanted;
}

static gboolean is_after(const scenario_history *past, const attempt *later,
                         const attempt *earlier) {
    return launched_after(past->order, request_of(later), request_of(earlier));
}

/* Format 1 has no name for a machine, only its host name, and not always that. */
static gboolean same_machine(const attempt_request *a, const attempt_request *b) {
    if (a->identity.machine && b->identity.machine)
        return g_str_equal(a->identity.machine, b->identity.machine);
    if (a->identity.machine)
        return same_machine(b, a);

    const char *host = a->host.hostname;
    return !host || !*request_machine(b) || g_str_equal(host, request_machine(b)) ||
           g_strcmp0(host, b->host.hostname) == 0;
}

static gboolean same_profile_id(const attempt *a, const attempt *b) {
    const char *first = identity_of(a)->limits.profile_id,
               *second = identity_of(b)->limits.profile_id;
    return !first || !second || g_str_equal(first, second);
}

static gboolean is_later_pass(const scenario_history *past, const attempt *pass,
                              const attempt *earlier) {
    return is_canonical(pass, STATUS_PASS) && is_after(past, pass, earlier) &&
           same_machine(request_of(pass), request_of(earlier));
}

static gboolean has_later_pass(const scenario_history *past, const attempt *earlier) {
    for (guint i = past->attempts->len; i-- > 0;)
        if (is_later_pass(past, past->attempts->pdata[i], earlier))
            return TRUE;
    return FALSE;
}

/* A recording that was judged before the failure is older than the one that failed, however late it
 * is judged again. A pipeline that wrote no new file leaves just such a one. */
static gboolean judged_old_recording(const scenario_history *past, const attempt *pass,
                                     const attempt *failure) {
    const char *input = identity_of(pass)->subject.input;
    for (guint i = 0; input && i < past->attempts->len; i++) {
        const attempt *other = past->attempts->pdata[i];
        if (g_strcmp0(input, identity_of(other)->subject.input) == 0 &&
            is_after(past, failure, other))
            return TRUE;
    }
    return FALSE;
}

/* Rules 2 and 3. */
static gboolean clears(const scenario_history *past, const attempt *pass, const attempt *failure) {
    if (!is_later_pass(past, pass, failure))
        return FALSE;

    const attempt_identity *passed = identity_of(pass), *failed = identity_of(failure);
    if (result_judged_nothing(failure->record))
        return same_profile_id(pass, failure) && same_source(&passed->work, &failed->work);
    return !limits_difference(&passed->limits, &failed->limits) &&
           !work_difference(&passed->work, &failed->work) &&
           !judged_old_recording(past, pass, failure);
}

static const attempt *first_clearing_pass(const scenario_history *past, const attempt *failure) {
    for (guint i = 0; i < past->attempts->len; i++)
        if (clears(past, past->attempts->pdata[i], failure))
            return past->attempts->pdata[i];
    return NULL;
}

/* Those of `attempts` that none of the others was launched after. */
static GPtrArray *latest_of(const scenario_history *past, const GPtrArray *attempts) {
    GPtrArray *latest = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++) {
        gboolean is_followed = FALSE;
        for (guint other = attempts->len; other-- > 0 && !is_followed;)
            is_followed = is_after(past, attempts->pdata[other], attempts->pdata[i]);
        if (!is_followed)
            g_ptr_array_add(latest, attempts->pdata[i]);
    }
    return latest;
}

/* The last recorded of those with the worst status; NULL if there are none. */
static const attempt *worst_of(const GPtrArray *attempts) {
    const attempt *worst = NULL;
    for (guint i = 0; i < attempts->len; i++) {
        const attempt *next = attempts->pdata[i];
        if (!worst || next->record->status >= worst->record->status)
            worst = next;
    }
    return worst;
}

static void set_note(standing *self, char *note) {
    g_free(self->note);
    self->note = note;
}

/* The request that an advised command is made like. That is the deciding attempt's, unless it never
 * read a profile: then it is the latest that did, so that a mistyped path is not advised again. */
static const attempt_request *pattern_for_rerun(const standing *self) {
    const attempt_identity *deciding = identity_of(self->deciding);
    for (guint i = self->attempts->len; !deciding->limits.profile_id && i-- > 0;) {
        const attempt_identity *other = identity_of(self->attempts->pdata[i]);
        if (other->limits.profile_id && same_source(&other->work, &deciding->work))
            return request_of(self->attempts->pdata[i]);
    }
    return request_of(self->deciding);
}

/* Rule 6: no later pass mends evidence. */
static gboolean judge_damage(const scenario_history *past, standing *self) {
    for (guint i = 0; i < self->attempts->len; i++)
        if (((const attempt *)self->attempts->pdata[i])->damaged)
            self->deciding = self->attempts->pdata[i];
    if (!self->deciding)
        return FALSE;

    self->status = STATUS_FAIL;
    self->next_step = advice_on_damage(self->deciding->denied, past->place);
    return TRUE;
}

static GPtrArray *uncleared_failures(const scenario_history *past, standing *self) {
    GPtrArray *failures = g_ptr_array_new();
    for (guint i = 0; i < self->attempts->len; i++) {
        const attempt *failure = self->attempts->pdata[i];
        if (!is_canonical(failure, STATUS_FAIL))
            continue;

        const attempt *pass = first_clearing_pass(past, failure);
        if (!pass) {
            g_ptr_array_add(failures, (gpointer)failure);
        } else if (failure->finished && !result_judged_nothing(failure->record) &&
                   subject_equal(&identity_of(pass)->subject, &identity_of(failure)->subject)) {
            self->flaky = TRUE;
            set_note(self, g_strdup_printf("Flaky: the same programs failed the same work in %s.",
                                           request_of(failure)->attempt));
        }
    }
    return failures;
}

/* The pass that a user would expect to have cleared the failure, or NULL. */
static const attempt *rival_pass(const scenario_history *past, const standing *self) {
    for (guint i = self->attempts->len; i-- > 0;) {
        const attempt *pass = self->attempts->pdata[i];
        if (is_canonical(pass, STATUS_PASS) && !is_after(past, self->deciding, pass))
            return pass;
    }
    return NULL;
}

static gboolean judge_failures(const scenario_history *past, standing *self) {
    g_autoptr(GPtrArray) failures = uncleared_failures(past, self);
    if (failures->len == 0)
        return FALSE;

    g_autoptr(GPtrArray) latest = latest_of(past, failures);
    self->deciding = worst_of(latest->len > 0 ? latest : failures);
    self->status = STATUS_FAIL;

    const attempt *rival = rival_pass(past, self);
    const attempt_result *failure = self->deciding->record, *pass = rival ? rival->record : NULL;
    const gboolean is_old = rival && judged_old_recording(past, rival, self->deciding);
    gboolean is_last = self->deciding == self->attempts->pdata[self->attempts->len - 1];
    gboolean speaks_for_itself =
        !failure->request->attempt || (is_last && !pass && failures->len == 1);
    set_note(self,
             speaks_for_itself ? NULL : note_on_failure(failure, pass, is_old, failures->len - 1));
    self->next_step = advice_on_failure(failure, pass, pattern_for_rerun(self), past->place);
    return TRUE;
}

/* Of a standing's attempts, those that no canonical pass has followed. */
typedef struct {
    GPtrArray *passes, *skips, *diagnostics;
} recent_attempts;

static void recent_attempts_clear(recent_attempts *self) {
    g_ptr_array_unref(self->passes);
    g_ptr_array_unref(self->skips);
    g_ptr_array_unref(self->diagnostics);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recent_attempts, recent_attempts_clear)

static recent_attempts recent_of(const scenario_history *past, const standing *self) {
    recent_attempts recent = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    for (guint i = 0; i < self->attempts->len; i++) {
        attempt *next = self->attempts->pdata[i];
        if (is_canonical(next, STATUS_FAIL) || has_later_pass(past, next))
            continue;

        if (!request_of(next)->canonical)
            g_ptr_array_add(recent.diagnostics, next);
        else
            g_ptr_array_add(next->record->status == STATUS_PASS ? recent.passes : recent.skips,
                            next);
    }
    return recent;
}

/* Whether there are passes under the diagnostic attempt's profile, and none of them measured the
 * programs that the profile had by then. */
static gboolean shows_change(const attempt *diagnostic, const GPtrArray *passes) {
    const subject_identity *now = &identity_of(diagnostic)->profile_subject;
    gboolean has_pass = FALSE;
    for (guint i = 0; i < passes->len; i++) {
        const attempt *pass = passes->pdata[i];
        if (!same_profile_id(pass, diagnostic))
            continue;
        if (subject_equal(&identity_of(pass)->subject, now))
            return FALSE;
        has_pass = TRUE;
    }
    return has_pass && subject_is_known(now);
}

static void rest_on_diagnostic(const scenario_history *past, standing *self,
                               const attempt *diagnostic) {
    self->deciding = diagnostic;
    self->status = diagnostic->record->status == STATUS_FAIL ? STATUS_FAIL : STATUS_UNPROVEN;
    self->next_step =
        advice_on_diagnostic(request_of(diagnostic), pattern_for_rerun(self), past->place);
}

/* Rule 4. */
static gboolean judge_changed_programs(const scenario_history *past, const recent_attempts *recent,
                                       standing *self) {
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < recent->diagnostics->len; i++)
        if (shows_change(recent->diagnostics->pdata[i], recent->passes))
            g_ptr_array_add(changed, recent->diagnostics->pdata[i]);
    if (changed->len == 0)
        return FALSE;

    rest_on_diagnostic(past, self, worst_of(changed));
    set_note(self, g_strdup_printf("The profile's programs have changed since they passed, as the "
                                   "diagnostic attempt %s shows.",
                                   request_of(self->deciding)->attempt));
    return TRUE;
}

/* Rule 5. A canonical SKIP does not clear a diagnostic failure either. */
static gboolean judge_diagnostics_alone(const scenario_history *past, const recent_attempts *recent,
                                        standing *self) {
    g_autoptr(GPtrArray) latest = latest_of(past, recent->diagnostics);
    const attempt *diagnostic = worst_of(latest);
    if (recent->passes->len > 0 || !diagnostic)
        return FALSE;
    if (recent->skips->len > 0 && diagnostic->record->status != STATUS_FAIL)
        return FALSE;

    rest_on_diagnostic(past, self, diagnostic);
    set_note(self,
             g_strdup("No canonical attempt has passed, and a diagnostic one proves nothing."));
    return TRUE;
}

static void judge(const scenario_history *past, standing *self) {
    if (judge_damage(past, self) || judge_failures(past, self))
        return;

    g_auto(recent_attempts) recent = recent_of(past, self);
    if (judge_changed_programs(past, &recent, self) || judge_diagnostics_alone(past, &recent, self))
        return;

    self->deciding = worst_of(recent.skips->len > 0 ? recent.skips : recent.passes);
    if (self->deciding) {
        self->status = self->deciding->record->status;
        return;
    }

    /* They were all followed by a format 1 pass that is counted under another machine's name. */
    self->deciding = self->attempts->pdata[self->attempts->len - 1];
    self->status = STATUS_UNPROVEN;
    self->next_step =
        advice_on_diagnostic(request_of(self->deciding), pattern_for_rerun(self), past->place);
}

/* An attempt without a machine's name is counted under the best match among those that have one. */
static const char *machine_of(const attempt *self, const GPtrArray *attempts) {
    const attempt_request *own = request_of(self);
    if (own->identity.machine)
        return own->identity.machine;

    const char *match = NULL;
    for (guint i = 0; i < attempts->len; i++) {
        const attempt_request *other = request_of(attempts->pdata[i]);
        if (!other->identity.machine || !same_machine(own, other))
            continue;
        if (!match || g_strcmp0(other->identity.machine, own->host.hostname) == 0)
            match = other->identity.machine;
    }
    for (guint i = 0; i < attempts->len && !match && !own->host.hostname; i++)
        match = request_of(attempts->pdata[i])->host.hostname;
    return match ? match : request_machine(own);
}

static standing *standing_on(GPtrArray *standings, const char *id, const char *machine) {
    for (guint i = 0; i < standings->len; i++) {
        standing *next = standings->pdata[i];
        if (g_str_equal(next->id, id) && g_str_equal(next->machine, machine))
            return next;
    }

    standing *added = g_new(standing, 1);
    *added = (standing){.id = id, .machine = machine, .attempts = g_ptr_array_new()};
    g_ptr_array_add(standings, added);
    return added;
}

/* Rule 1. */
static void add_standings(const scenario_history *past, const char *id, GPtrArray *standings) {
    const guint first = standings->len;
    for (guint i = 0; i < past->attempts->len; i++) {
        attempt *next = past->attempts->pdata[i];
        g_ptr_array_add(standing_on(standings, id, machine_of(next, past->attempts))->attempts,
                        next);
    }

    for (guint i = first; i < standings->len; i++)
        judge(past, standings->pdata[i]);
}

static void standing_free(gpointer data) {
    standing *self = data;
    g_ptr_array_unref(self->attempts);
    g_free(self->note);
    g_free(self->next_step);
    g_free(self);
}

static GPtrArray *attempts_of_scenario(const GPtrArray *attempts, const char *id) {
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++)
        if (g_str_equal(request_of(attempts->pdata[i])->scenario_id, id))
            g_ptr_array_add(found, attempts->pdata[i]);
    return found;
}

GPtrArray *standings_judge(const GPtrArray *attempts, const advice_place *place) {
    g_autoptr(GPtrArray) requests = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++)
        g_ptr_array_add(requests, (gpointer)request_of(attempts->pdata[i]));
    g_autoptr(launch_order) order = order_new(requests);

    GPtrArray *standings = g_ptr_array_new_with_free_func(standing_free);
    g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < attempts->len; i++) {
        char *id = request_of(attempts->pdata[i])->scenario_id;
        if (!g_hash_table_add(judged, id))
            continue;

        g_autoptr(GPtrArray) of_scenario = attempts_of_scenario(attempts, id);
        scenario_history past = {.attempts = of_scenario, .order = order, .place = place};
        add_standings(&past, id, standings);
    }
    return standings;
}

status standings_verdict(const GPtrArray *standings, gboolean unreadable) {
    status worst = unreadable ? STATUS_FAIL : STATUS_PASS;
    for (guint i = 0; i < standings->len; i++)
        worst = MAX(worst, ((const standing *)standings->pdata[i])->status);
    return worst;
}
