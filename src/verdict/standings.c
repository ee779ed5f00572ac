#include "verdict/standings.h"

#include "verdict/advice.h"

static const attempt_request *request_of(const attempt *self) {
    return self->record->request;
}

static const attempt_identity *identity_of(const attempt *self) {
    return &self->record->request->identity;
}

static gboolean is_canonical(const attempt *self, status wanted) {
    return request_of(self)->canonical && self->record->status == wanted;
}

/* Those of `attempts` that none of the others was launched after. */
static GPtrArray *latest_of(const timeline *past, const GPtrArray *attempts) {
    GPtrArray *latest = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++) {
        gboolean is_old = FALSE;
        for (guint other = attempts->len; other-- > 0 && !is_old;)
            is_old = timeline_after(past, attempts->pdata[other], attempts->pdata[i]) != NOT_AFTER;
        if (!is_old)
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
static gboolean decide_by_damage(standing *self) {
    for (guint i = 0; i < self->attempts->len; i++)
        if (((const attempt *)self->attempts->pdata[i])->damaged)
            self->deciding = self->attempts->pdata[i];
    if (!self->deciding)
        return FALSE;

    self->status = STATUS_FAIL;
    self->next_step = advice_on_damage(self->deciding);
    return TRUE;
}

static gboolean is_flaky(const attempt *failure, const attempt *pass) {
    const attempt_identity *failed = identity_of(failure), *passed = identity_of(pass);
    return failure->finished && !result_judged_nothing(failure->record) &&
           subject_equal(&failed->subject, &passed->subject) &&
           !limits_difference(&failed->limits, &passed->limits) &&
           !work_difference(&failed->work, &passed->work);
}

/* Rules 2 and 3. */
static GPtrArray *uncleared_failures(const timeline *past, standing *self) {
    GPtrArray *failures = g_ptr_array_new();
    for (guint i = 0; i < self->attempts->len; i++) {
        const attempt *failure = self->attempts->pdata[i];
        if (!is_canonical(failure, STATUS_FAIL))
            continue;

        const attempt *pass = clearing_pass(past, failure);
        if (!pass) {
            g_ptr_array_add(failures, (gpointer)failure);
        } else if (is_flaky(failure, pass)) {
            g_autofree char *name = attempt_name(past, failure);
            self->flaky = TRUE;
            set_note(self, g_strdup_printf("Flaky: %s failed, and a later attempt passed with the "
                                           "same programs, limits and work.",
                                           name));
        }
    }
    return failures;
}

/* The pass that a user would expect to have cleared the failure, or NULL. */
static const attempt *rival_pass(const timeline *past, const standing *self) {
    for (guint i = self->attempts->len; i-- > 0;) {
        const attempt *pass = self->attempts->pdata[i];
        if (is_canonical(pass, STATUS_PASS) && !timeline_after(past, self->deciding, pass))
            return pass;
    }
    return NULL;
}

static gboolean decide_by_failures(const timeline *past, standing *self) {
    g_autoptr(GPtrArray) failures = uncleared_failures(past, self);
    if (failures->len == 0)
        return FALSE;

    g_autoptr(GPtrArray) latest = latest_of(past, failures);
    self->deciding = worst_of(latest->len > 0 ? latest : failures);
    self->status = STATUS_FAIL;

    const attempt *rival = rival_pass(past, self);
    const gboolean is_last = self->deciding == self->attempts->pdata[self->attempts->len - 1];
    const gboolean speaks_for_itself = is_last && !rival && failures->len == 1;
    set_note(self, speaks_for_itself ? NULL
                                     : note_on_failure(past, self->deciding, rival, failures->len));
    self->next_step = advice_on_failure(past, self->deciding, rival, pattern_for_rerun(self));
    return TRUE;
}

/* Of a standing's attempts, those that no canonical pass has followed. */
typedef struct {
    GPtrArray *passes, *skips, *diagnostics;
    const attempt *bare_pass; /* the last that lacks its evidence, or NULL */
} recent_attempts;

static void recent_attempts_clear(recent_attempts *self) {
    g_ptr_array_unref(self->passes);
    g_ptr_array_unref(self->skips);
    g_ptr_array_unref(self->diagnostics);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recent_attempts, recent_attempts_clear)

static gboolean is_followed(const timeline *past, const attempt *earlier, const GPtrArray *by) {
    for (guint i = by->len; i-- > 0;)
        if (pass_follows(past, by->pdata[i], earlier))
            return TRUE;
    return FALSE;
}

static recent_attempts recent_of(const timeline *past, const standing *self) {
    recent_attempts recent = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), NULL};
    for (guint i = 0; i < self->attempts->len; i++) {
        attempt *next = self->attempts->pdata[i];
        const gboolean passed = is_canonical(next, STATUS_PASS);
        if (is_canonical(next, STATUS_FAIL) ||
            is_followed(past, next, passed ? self->attempts : timeline_attempts(past)))
            continue;

        if (!request_of(next)->canonical)
            g_ptr_array_add(recent.diagnostics, next);
        else if (passed && attempt_lacks_evidence(next))
            recent.bare_pass = next;
        else
            g_ptr_array_add(passed ? recent.passes : recent.skips, next);
    }
    return recent;
}

/* What the profile had by the time of the diagnostic attempt, and the pass did not; or NULL. */
static const char *change_since(const attempt_identity *passed, const attempt_identity *now) {
    if (subject_is_known(&now->profile_subject) &&
        !subject_equal(&passed->subject, &now->profile_subject))
        return "programs have";
    if (known_to_differ(passed->limits.baseline, now->profile_baseline))
        return "limits have";

    /* No option changes a command's work, so the attempt's own is the profile's. */
    const gboolean is_command = now->profile_baseline && now->work.kind == SUBJECT_EXTERNAL;
    if (is_command ? work_difference(&passed->work, &now->work) != NULL
                   : known_to_differ(passed->profile_work, now->profile_work))
        return "work has";
    return NULL;
}

/* NULL if no pass is under the diagnostic attempt's profile id, or if one still speaks for it. */
static const char *change_shown_by(const attempt *diagnostic, const GPtrArray *passes) {
    const attempt_identity *now = identity_of(diagnostic);
    const char *change = NULL;
    for (guint i = 0; i < passes->len; i++) {
        const attempt_identity *passed = identity_of(passes->pdata[i]);
        if (known_to_differ(passed->limits.profile_id, now->limits.profile_id))
            continue;
        change = change_since(passed, now);
        if (!change)
            return NULL;
    }
    return change;
}

/* For an attempt that proves nothing, unless it failed. Takes over `note`. */
static void rest_on(standing *self, const attempt *deciding, char *note) {
    self->deciding = deciding;
    self->status = deciding->record->status == STATUS_FAIL ? STATUS_FAIL : STATUS_UNPROVEN;
    self->next_step = advice_on_unproven(deciding, pattern_for_rerun(self));
    set_note(self, note);
}

/* Rule 4. */
static gboolean decide_by_changes(const timeline *past, const recent_attempts *recent,
                                  standing *self) {
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; i < recent->diagnostics->len; i++)
        if (change_shown_by(recent->diagnostics->pdata[i], recent->passes))
            g_ptr_array_add(changed, recent->diagnostics->pdata[i]);
    const attempt *worst = worst_of(changed);
    if (!worst)
        return FALSE;

    g_autofree char *name = attempt_name(past, worst);
    rest_on(self, worst,
            g_strdup_printf("The profile's %s changed since the last pass, so that pass no longer "
                            "counts. The diagnostic attempt %s shows the change.",
                            change_shown_by(worst, recent->passes), name));

    /* A user who has run an old revision again would otherwise be told to do just that. */
    const attempt *rival = rival_pass(past, self);
    if (rival && clearing_obstacle(past, rival, worst).kind == OLD_REVISION) {
        set_note(self, note_on_failure(past, worst, rival, 1));
        g_free(self->next_step);
        self->next_step = advice_on_failure(past, worst, rival, pattern_for_rerun(self));
    }
    return TRUE;
}

/* Rule 5. A canonical SKIP does not clear a diagnostic failure either. */
static gboolean decide_by_diagnostics_alone(const timeline *past, const recent_attempts *recent,
                                            standing *self) {
    g_autoptr(GPtrArray) latest = latest_of(past, recent->diagnostics);
    const attempt *diagnostic = worst_of(latest);
    if (recent->passes->len > 0 || !diagnostic)
        return FALSE;
    if (recent->skips->len > 0 && diagnostic->record->status != STATUS_FAIL)
        return FALSE;

    rest_on(self, diagnostic,
            g_strdup("No attempt has passed the profile as it is written. This one is only "
                     "diagnostic: an option or a variable changed what was measured."));
    return TRUE;
}

/* It decides nothing, but a job that always gives some option would otherwise fail unseen. */
static void note_failed_diagnostic(const timeline *past, const recent_attempts *recent,
                                   standing *self) {
    g_autoptr(GPtrArray) latest = latest_of(past, recent->diagnostics);
    const attempt *worst = worst_of(latest);
    if (!worst || worst->record->status != STATUS_FAIL || self->note)
        return;

    g_autofree char *name = attempt_name(past, worst);
    set_note(self,
             g_strdup_printf("The later attempt %s failed. It was diagnostic, as an option or a "
                             "variable changed what was measured, so it does not count.",
                             name));
}

/* It leaves `deciding` NULL if passes under another name of the machine have followed everything.
 */
static void decide(const timeline *past, standing *self) {
    if (decide_by_damage(self) || decide_by_failures(past, self))
        return;

    g_auto(recent_attempts) recent = recent_of(past, self);
    if (decide_by_changes(past, &recent, self) || decide_by_diagnostics_alone(past, &recent, self))
        return;

    self->deciding = worst_of(recent.skips->len > 0 ? recent.skips : recent.passes);
    if (recent.bare_pass)
        rest_on(self, recent.bare_pass,
                g_strdup("The result says PASS, but its evidence is missing, so it cannot be "
                         "checked. Its figures are shown as stored, not recomputed."));
    else if (self->deciding)
        self->status = self->deciding->record->status;
    note_failed_diagnostic(past, &recent, self);
}

/* An attempt without a machine's name is counted under the best match among those of its scenario
 * and folder that have one. */
static const char *machine_of(const attempt *self, const GPtrArray *attempts) {
    const attempt_request *own = request_of(self);
    if (own->identity.machine)
        return own->identity.machine;

    const char *name = NULL, *host = own->host.hostname;
    for (guint i = 0; i < attempts->len; i++) {
        const attempt *other = attempts->pdata[i];
        if (other->place != self->place ||
            !g_str_equal(request_of(other)->scenario_id, own->scenario_id))
            continue;

        const char *named = identity_of(other)->machine;
        if (named && ran_on_machine_of(other->record, self->record) &&
            (!name || g_strcmp0(named, own->host.hostname) == 0))
            name = named;
        host = host ? host : request_of(other)->host.hostname;
    }
    if (name)
        return name;
    return host ? host : "";
}

static standing *standing_on(GPtrArray *standings, const char *id, const char *machine) {
    int last_of_scenario = -1;
    for (guint i = 0; i < standings->len; i++) {
        standing *next = standings->pdata[i];
        if (!g_str_equal(next->id, id))
            continue;
        if (g_str_equal(next->machine, machine))
            return next;
        last_of_scenario = (int)i;
    }

    standing *added = g_new(standing, 1);
    *added = (standing){.id = id, .machine = machine, .attempts = g_ptr_array_new()};
    g_ptr_array_insert(standings, last_of_scenario < 0 ? -1 : last_of_scenario + 1, added);
    return added;
}

static void standing_free(gpointer data) {
    standing *self = data;
    g_ptr_array_unref(self->attempts);
    g_free(self->note);
    g_free(self->next_step);
    g_free(self);
}

/* Rule 1. */
GPtrArray *standings_of(const timeline *past) {
    const GPtrArray *attempts = timeline_attempts(past);
    GPtrArray *standings = g_ptr_array_new_with_free_func(standing_free);
    for (guint i = 0; i < attempts->len; i++) {
        attempt *next = attempts->pdata[i];
        standing *owner =
            standing_on(standings, request_of(next)->scenario_id, machine_of(next, attempts));
        g_ptr_array_add(owner->attempts, next);
    }

    for (guint i = standings->len; i-- > 0;) {
        standing *next = standings->pdata[i];
        decide(past, next);
        if (!next->deciding)
            g_ptr_array_remove_index(standings, i);
    }
    return standings;
}

status standings_verdict(const GPtrArray *standings, gboolean unreadable) {
    status worst = unreadable ? STATUS_FAIL : STATUS_PASS;
    for (guint i = 0; i < standings->len; i++)
        worst = MAX(worst, ((const standing *)standings->pdata[i])->status);
    return worst;
}
