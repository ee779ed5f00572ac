#include "analysis/history.h"

#include <math.h>

enum {
    EARLIEST_SET_CLOCK_S = 1577836800, /* the start of 2020 */
    LONGEST_ROUND_S = 20 * 60 * 60, /* under a day, so that nightly jobs are rounds of their own */
};

const statistic_id tracked_statistics[TRACKED_STATISTICS] = {STAT_P50, STAT_P99};

const char *statistic_name(statistic_id which) {
    return which == STAT_P50 ? "p50" : "p99";
}

gboolean attempt_is_measurement(const attempt *self) {
    const attempt_result *result = self->record;
    return !result->request->instrumented &&
           (result->status == STATUS_PASS || reason_is_regression(result->reason));
}

double seconds_of_timestamp(const char *text) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    if (!time)
        return NAN;
    return (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6;
}

double run_ms(const history_run *run, const char *component_id, statistic_id which) {
    const component_statistics *component = result_component(run->result, component_id);
    return component && component->ms[which] > 0 ? component->ms[which] : NAN;
}

/* By the clock of the machine that launched it: a board's own may say 1970. NAN if not recorded. */
static double launch_time(const attempt_result *result) {
    return seconds_of_timestamp(result->request->origin.timestamp);
}

typedef struct {
    results_folder *folder;
    double time;
} timed_folder;

static int compare_times(gconstpointer a, gconstpointer b) {
    const timed_folder *first = a, *second = b;
    return (first->time > second->time) - (first->time < second->time);
}

/* By their latest launch. A folder that recorded none keeps the place at which it was given. */
static GPtrArray *in_order_of_time(const GPtrArray *folders) {
    GPtrArray *ordered = g_ptr_array_new();
    g_autoptr(GArray) timed = g_array_new(FALSE, FALSE, sizeof(timed_folder));
    for (guint i = 0; i < folders->len; i++) {
        timed_folder next = {folders->pdata[i], NAN};
        for (guint a = 0; a < next.folder->attempts->len; a++) {
            const attempt *launched = next.folder->attempts->pdata[a];
            next.time = fmax(next.time, launch_time(launched->record));
        }
        if (!isnan(next.time))
            g_array_append_val(timed, next);
        g_ptr_array_add(ordered, isnan(next.time) ? next.folder : NULL);
    }

    g_array_sort(timed, compare_times);
    for (guint i = 0, taken = 0; i < ordered->len; i++)
        if (!ordered->pdata[i])
            ordered->pdata[i] = g_array_index(timed, timed_folder, taken++).folder;
    return ordered;
}

/* Format 1 and Neat's runner gave a machine no name. What was not recorded matches anything. */
static gboolean ran_on_machine_of(const attempt_request *pass, const attempt_request *old) {
    if (old->identity.machine)
        return g_strcmp0(old->identity.machine, pass->identity.machine) == 0;
    return !old->host.hostname || g_strcmp0(old->host.hostname, pass->host.hostname) == 0;
}

static gboolean same_or_unknown(const char *old, const char *later) {
    return !old || !*old || g_strcmp0(old, later) == 0;
}

gboolean machine_is_in_doubt(const attempt_request *request) {
    return !*request_machine(request) || request_is_from_unnamed_board(request);
}

/* Whether the times bear out that the pass followed. The order of the folders is not enough: one
 * that is used again and again is the later one, and undated ones may be given in any order. */
static gboolean is_timed_after(const attempt_result *pass, const attempt_result *old) {
    const double passed = seconds_of_timestamp(result_time(pass));
    const double before = seconds_of_timestamp(result_time(old));
    if (!machine_is_in_doubt(pass->request))
        return isnan(passed) || isnan(before) || passed >= before;

    /* This may be another board's pass from the same round of jobs. Only one from a later round
     * counts, and a board whose clock was never set cannot show that. */
    return before >= EARLIEST_SET_CLOCK_S && passed - before >= LONGEST_ROUND_S;
}

/* Unlike a pass within one folder, this one may have other limits and other work. */
static gboolean supersedes(const attempt_result *pass, const attempt_result *old) {
    if (pass->status != STATUS_PASS || !pass->request->canonical)
        return FALSE;

    const attempt_identity *before = &old->request->identity, *after = &pass->request->identity;
    return ran_on_machine_of(pass->request, old->request) &&
           same_or_unknown(before->limits.profile_id, after->limits.profile_id) &&
           same_or_unknown(before->limits.board_class, after->limits.board_class) &&
           same_source(&before->work, &after->work) && is_timed_after(pass, old);
}

static const attempt_result *pass_in_later_folder(const history *self, guint folder_index,
                                                  const attempt_result *old) {
    for (guint later = folder_index + 1; later < self->folders->len; later++) {
        const GPtrArray *attempts = ((const results_folder *)self->folders->pdata[later])->attempts;
        for (guint i = 0; i < attempts->len; i++) {
            const attempt_result *pass = ((const attempt *)attempts->pdata[i])->record;
            if (g_str_equal(pass->request->scenario_id, old->request->scenario_id) &&
                supersedes(pass, old))
                return pass;
        }
    }
    return NULL;
}

static gboolean is_passed_later_in_standing(const standing *scenario, guint index) {
    const attempt *failure = scenario->attempts->pdata[index];
    for (guint later = index + 1; later < scenario->attempts->len; later++)
        if (supersedes(((const attempt *)scenario->attempts->pdata[later])->record,
                       failure->record))
            return TRUE;
    return FALSE;
}

/* A standing may hold failures under several profiles, and each of them needs its pass. */
static const attempt_result *superseding_pass(const history *self, guint folder_index,
                                              const standing *scenario) {
    if (scenario->status == STATUS_PASS)
        return NULL;

    for (guint i = 0; i < scenario->attempts->len; i++) {
        const attempt_result *old = ((const attempt *)scenario->attempts->pdata[i])->record;
        if (old->status == STATUS_FAIL && old->request->canonical &&
            !is_passed_later_in_standing(scenario, i) &&
            !pass_in_later_folder(self, folder_index, old))
            return NULL;
    }
    return pass_in_later_folder(self, folder_index, scenario->deciding->record);
}

static void series_free(gpointer data) {
    history_series *self = data;
    g_array_unref(self->entries);
    g_array_unref(self->runs);
    g_array_unref(self->steps);
    g_ptr_array_unref(self->components);
    g_free(self);
}

static history_series *series_of(history *self, const char *scenario_id, const char *machine) {
    for (guint i = 0; i < self->series->len; i++) {
        history_series *known = self->series->pdata[i];
        if (g_str_equal(known->scenario_id, scenario_id) && g_str_equal(known->machine, machine))
            return known;
    }

    history_series *added = g_new(history_series, 1);
    *added = (history_series){.scenario_id = scenario_id,
                              .machine = machine,
                              .entries = g_array_new(FALSE, FALSE, sizeof(history_entry)),
                              .runs = g_array_new(FALSE, FALSE, sizeof(history_run)),
                              .steps = g_array_new(FALSE, FALSE, sizeof(history_step)),
                              .components = g_ptr_array_new()};
    g_ptr_array_add(self->series, added);
    return added;
}

/* Weekly copies of one growing folder hold the same attempts, and each must count once. */
static gboolean has_run(const history_series *self, const attempt_result *result) {
    for (guint i = 0; result->request->attempt && i < self->runs->len; i++)
        if (g_strcmp0(SERIES_RUN(self, i)->result->request->attempt, result->request->attempt) == 0)
            return TRUE;
    return FALSE;
}

static void add_run(history_series *self, history_run run) {
    if (self->runs->len > 0) {
        const attempt_identity *now = &run.result->request->identity;
        const attempt_identity *before =
            &SERIES_RUN(self, self->runs->len - 1)->result->request->identity;
        run.limits_change = limits_difference(&before->limits, &now->limits);
        run.work_change = work_difference(&before->work, &now->work);
    }
    g_array_append_val(self->runs, run);

    for (guint i = 0; i < run.result->components.count; i++) {
        char *id = run.result->components.items[i].id;
        if (!g_ptr_array_find_with_equal_func(self->components, id, g_str_equal, NULL))
            g_ptr_array_add(self->components, id);
    }
}

static void add_standing(history *self, guint folder_index, const standing *scenario) {
    const results_folder *folder = self->folders->pdata[folder_index];
    history_series *series = series_of(self, scenario->id, scenario->machine);
    history_entry entry = {folder, scenario, superseding_pass(self, folder_index, scenario)};
    g_array_append_val(series->entries, entry);

    for (guint i = 0; i < scenario->attempts->len; i++) {
        const attempt *next = scenario->attempts->pdata[i];
        if (next->record->request->canonical && attempt_is_measurement(next) &&
            !has_run(series, next->record))
            add_run(series, (history_run){.result = next->record,
                                          .folder = folder,
                                          .folder_index = folder_index});
    }
}

static void find_steps(history_series *self, const char *component_id, statistic_id which) {
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (guint i = 0; i < self->runs->len; i++) {
        history_run *run = SERIES_RUN(self, i);
        double ms = run_ms(run, component_id, which);

        /* The tail of a disturbed run tells of the machine's load, and not of the decoder. */
        if (isnan(ms) || (run->result->disturbed && which == STAT_P99))
            continue;
        g_array_append_val(values, ms);
        g_ptr_array_add(runs, run);
    }

    g_autoptr(GArray) steps = steps_find((const double *)values->data, values->len);
    for (guint i = 0; i < steps->len; i++) {
        step change = g_array_index(steps, step, i);
        history_step found = {.component_id = component_id,
                              .statistic = which,
                              .before = runs->pdata[change.index - 1],
                              .run = runs->pdata[change.index],
                              .change = change};
        found.same_programs = subject_equal(&found.before->result->request->identity.subject,
                                            &found.run->result->request->identity.subject);
        g_array_append_val(self->steps, found);
    }
}

static void conclude(history_series *self) {
    for (guint i = 0; i < self->entries->len; i++) {
        const history_entry *entry = SERIES_ENTRY(self, i);
        if (!entry->superseded_by &&
            (!self->deciding || entry->standing->status >= self->deciding->standing->status))
            self->deciding = entry;
    }

    for (guint i = 0; i < self->components->len; i++)
        for (int s = 0; s < TRACKED_STATISTICS; s++)
            find_steps(self, self->components->pdata[i], tracked_statistics[s]);
}

static status status_of(const history_series *self) {
    return self->deciding ? self->deciding->standing->status : STATUS_PASS;
}

static int compare_series(gconstpointer a, gconstpointer b) {
    const history_series *first = *(history_series *const *)a;
    const history_series *second = *(history_series *const *)b;
    if (status_of(first) != status_of(second))
        return (int)status_of(second) - (int)status_of(first);

    int order = strcmp(first->scenario_id, second->scenario_id);
    return order ? order : strcmp(first->machine, second->machine);
}

history *history_new(const GPtrArray *folders) {
    history *self = g_new(history, 1);
    *self = (history){.folders = in_order_of_time(folders),
                      .series = g_ptr_array_new_with_free_func(series_free)};

    gboolean unreadable = FALSE;
    for (guint i = 0; i < self->folders->len; i++) {
        const results_folder *folder = self->folders->pdata[i];
        unreadable |= folder->problems->len > 0;
        for (guint s = 0; s < folder->standings->len; s++)
            add_standing(self, i, folder->standings->pdata[s]);
    }

    g_autoptr(GPtrArray) deciding = g_ptr_array_new();
    for (guint i = 0; i < self->series->len; i++) {
        history_series *series = self->series->pdata[i];
        conclude(series);
        if (series->deciding)
            g_ptr_array_add(deciding, (gpointer)series->deciding->standing);
    }
    self->status = standings_verdict(deciding, unreadable);
    g_ptr_array_sort(self->series, compare_series);
    return self;
}

void history_free(history *self) {
    g_ptr_array_unref(self->series);
    g_ptr_array_unref(self->folders);
    g_free(self);
}
