#include "analysis/history.h"

#include "verdict/clearing.h"

#include <math.h>

const statistic_id tracked_statistics[TRACKED_STATISTICS] = {STAT_P50, STAT_P99};

const char *statistic_name(statistic_id which) {
    return which == STAT_P50 ? "p50" : "p99";
}

gboolean attempt_is_measurement(const attempt *self) {
    const attempt_result *result = self->record;
    return !result->request->instrumented &&
           (result->status == STATUS_PASS || reason_is_regression(result->reason));
}

double run_ms(const history_run *run, const char *component_id, statistic_id which) {
    const component_statistics *component = result_component(run->result, component_id);
    return component && component->ms[which] > 0 ? component->ms[which] : NAN;
}

typedef struct {
    results_folder *folder;
    double time;
} timed_folder;

static int compare_times(gconstpointer a, gconstpointer b) {
    const timed_folder *first = a, *second = b;
    return (first->time > second->time) - (first->time < second->time);
}

/* By their latest launch, on the launching machine's clock. A folder that has no such time keeps
 * the place at which it was given. */
static GPtrArray *in_order_of_time(const GPtrArray *folders, gboolean canonical_only) {
    GPtrArray *ordered = g_ptr_array_new();
    g_autoptr(GArray) timed = g_array_new(FALSE, FALSE, sizeof(timed_folder));
    for (guint i = 0; i < folders->len; i++) {
        timed_folder next = {folders->pdata[i], NAN};
        for (guint a = 0; a < next.folder->attempts->len; a++) {
            const attempt *launched = next.folder->attempts->pdata[a];
            const attempt_request *request = launched->record->request;
            if (request->canonical || !canonical_only)
                next.time = fmax(next.time, seconds_of_set_clock(request->origin.timestamp));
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

static void series_free(gpointer data) {
    history_series *self = data;
    g_array_unref(self->entries);
    g_array_unref(self->runs);
    g_array_unref(self->steps);
    g_ptr_array_unref(self->components);
    g_free(self->deciding);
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

static void add_standing(history *self, const timeline *past, guint folder_index,
                         const standing *scenario) {
    const results_folder *folder = self->folders->pdata[folder_index];
    history_series *series = series_of(self, scenario->id, scenario->machine);
    const attempt_result *deciding = scenario->deciding->record;
    const gboolean failed = deciding->status == STATUS_FAIL && deciding->request->canonical;
    const attempt *pass = failed ? clearing_pass(past, scenario->deciding) : NULL;
    history_entry entry = {folder, scenario, pass ? pass->record : NULL};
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

/* Reports list the attempts of the deciding folder, and the other folders by their verdicts. */
static void add_deciding(history *self, standing *scenario) {
    for (guint i = scenario->attempts->len; i-- > 0;)
        if (((const attempt *)scenario->attempts->pdata[i])->place != scenario->deciding->place)
            g_ptr_array_remove_index(scenario->attempts, i);

    history_entry entry = {.standing = scenario};
    for (guint i = 0; i < self->folders->len; i++) {
        const results_folder *folder = self->folders->pdata[i];
        if (&folder->place == scenario->deciding->place)
            entry.folder = folder;
    }
    series_of(self, scenario->id, scenario->machine)->deciding = g_memdup2(&entry, sizeof entry);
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
    /* Every attempt counts for the standings, but an old week that is diagnosed today keeps its
     * place in the history. */
    g_autoptr(GPtrArray) by_any_launch = in_order_of_time(folders, FALSE);
    history *self = g_new(history, 1);
    *self = (history){.folders = in_order_of_time(by_any_launch, TRUE),
                      .series = g_ptr_array_new_with_free_func(series_free)};

    gboolean unreadable = FALSE;
    g_autoptr(GPtrArray) attempts = g_ptr_array_new();
    for (guint i = 0; i < by_any_launch->len; i++) {
        const results_folder *folder = by_any_launch->pdata[i];
        unreadable |= folder->problems->len > 0;
        g_ptr_array_extend(attempts, folder->attempts, NULL, NULL);
    }
    g_autoptr(timeline) past = timeline_new(attempts);
    self->standings = standings_of(past);
    self->status = standings_verdict(self->standings, unreadable);

    for (guint i = 0; i < self->folders->len; i++) {
        const GPtrArray *standings = ((const results_folder *)self->folders->pdata[i])->standings;
        for (guint s = 0; s < standings->len; s++)
            add_standing(self, past, i, standings->pdata[s]);
    }
    for (guint i = 0; i < self->standings->len; i++)
        add_deciding(self, self->standings->pdata[i]);

    for (guint i = 0; i < self->series->len; i++) {
        history_series *series = self->series->pdata[i];
        for (guint c = 0; c < series->components->len; c++)
            for (int s = 0; s < TRACKED_STATISTICS; s++)
                find_steps(series, series->components->pdata[c], tracked_statistics[s]);
    }
    g_ptr_array_sort(self->series, compare_series);
    return self;
}

void history_free(history *self) {
    g_ptr_array_unref(self->series);
    g_ptr_array_unref(self->standings);
    g_ptr_array_unref(self->folders);
    g_free(self);
}
