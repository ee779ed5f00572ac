/* The tables of wording.h. */
#include "report/rises.h"
#include "report/wording.h"

#include <math.h>

static void add_time(text_table *table, const attempt_result *result) {
    table_add_taken(table, wording_time(result));
}

static void add_revision(text_table *table, const attempt_result *result) {
    g_autofree char *revision = wording_revision(result);
    const char *job = result->request->origin.ci_job_url;
    table_add(table, "%s", *revision ? revision : job ? "job" : "-");
    table_link(table, job);
}

static void add_verdict(text_table *table, status verdict, gboolean disturbed) {
    static const cell_tone tones[] = {[STATUS_PASS] = TONE_GOOD,
                                      [STATUS_SKIP] = TONE_DOUBTFUL,
                                      [STATUS_UNPROVEN] = TONE_DOUBTFUL,
                                      [STATUS_FAIL] = TONE_BAD};
    table_add(table, "%s%s", status_name(verdict), disturbed ? ", disturbed" : "");
    table_tone(table, tones[verdict]);
}

static void add_standing(text_table *table, const standing *scenario) {
    add_verdict(table, scenario->status, standing_is_disturbed(scenario));
}

#define TIGHTEST_TITLES "span", ">p50", ">p99", ">limit", ">headroom"

static void add_tightest(text_table *table, const attempt_result *result) {
    const component_statistics *component = tightest_component(result);
    if (!component) {
        for (size_t i = 0; i < G_N_ELEMENTS(((const char *[]){TIGHTEST_TITLES})); i++)
            table_add(table, "-");
        return;
    }

    const double p99_ms = component->ms[STAT_P99], limit_ms = component_limit_ms(component);
    g_autofree char *limit = describe_limit_beside(limit_ms, p99_ms);
    table_add(table, "%s%s%s", component_title(component->id), component->group ? " of " : "",
              component->group ? component->group : "");
    table_add_taken(table, describe_duration_beside(component->ms[STAT_P50], p99_ms));
    table_add_taken(table, describe_duration(p99_ms));
    if (isnan(limit_ms))
        table_add(table, "-");
    else
        table_add(table, "%s%s", isnan(component->p99_max_ms) ? "max " : "", limit);
    table_add_taken(table, describe_headroom(component));
}

static void add_step_size(text_table *table, const history_step *found) {
    if (!found) {
        table_add(table, "-");
        return;
    }

    table_add(table, "%+.0f%%", step_percent(&found->change));
    if (!found->change.confirmed)
        table_tone(table, TONE_DOUBTFUL);
    else
        table_tone(table, step_percent(&found->change) > 0 ? TONE_BAD : TONE_GOOD);
}

text_table *standings_table(const history *all) {
    static const char *const titles[] = {"verdict", "scenario",   "machine",  TIGHTEST_TITLES,
                                         ">change", "time (UTC)", "revision", NULL};
    text_table *table = table_new(titles);
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        if (!series->deciding)
            continue;

        const attempt_result *result = series->deciding->standing->deciding->record;
        add_standing(table, series->deciding->standing);
        table_add(table, "%s", series->scenario_id);
        table_add(table, "%s", series->machine);
        add_tightest(table, result);
        add_step_size(table, series_lasting_rise(series));
        add_time(table, result);
        add_revision(table, result);
    }
    return table;
}

text_table *entries_table(const history_series *series) {
    static const char *const titles[] = {"verdict", "time (UTC)", "revision", TIGHTEST_TITLES,
                                         "reason",  "folder",     NULL};
    text_table *table = table_new(titles);
    for (guint i = series->entries->len; i-- > 0;) {
        const history_entry *entry = SERIES_ENTRY(series, i);
        const attempt_result *result = entry->standing->deciding->record;
        add_standing(table, entry->standing);
        add_time(table, result);
        add_revision(table, result);
        add_tightest(table, result);
        table_add(table, "%s", result->reason == NO_REASON ? "" : reason_code(result->reason));
        table_add(table, "%s", entry->folder->label);
    }
    return table;
}

/* A run, and the series that it is in. */
typedef struct {
    const history_series *series;
    const history_run *run;
} placed_run;

static int newest_first(gconstpointer a, gconstpointer b) {
    const history_run *first = ((const placed_run *)a)->run, *second = ((const placed_run *)b)->run;
    return (int)second->folder_index - (int)first->folder_index;
}

static GArray *all_runs(const history *all) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(placed_run));
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        for (guint r = series->runs->len; r-- > 0;) {
            placed_run next = {series, SERIES_RUN(series, r)};
            g_array_append_val(runs, next);
        }
    }
    g_array_sort(runs, newest_first);
    return runs;
}

#define PLACE_TITLES "time (UTC)", "revision", "scenario", "machine"

static void add_place(text_table *table, const placed_run *at) {
    add_time(table, at->run->result);
    add_revision(table, at->run->result);
    table_add(table, "%s", at->series->scenario_id);
    table_add(table, "%s", at->series->machine);
}

static const history_step *step_at(const placed_run *at, const char *component_id,
                                   statistic_id which) {
    for (guint i = 0; i < at->series->steps->len; i++) {
        const history_step *found = SERIES_STEP(at->series, i);
        if (found->run == at->run && found->component_id == component_id &&
            found->statistic == which)
            return found;
    }
    return NULL;
}

static void add_step_levels(text_table *table, const history_step *found) {
    g_autofree char *before = describe_duration(found->change.before);
    g_autofree char *after = describe_duration_beside(found->change.after, found->change.before);
    table_add(table, "%s %s → %s", statistic_name(found->statistic), before, after);
}

static void add_step_remark(text_table *table, const history_step *found) {
    g_autofree char *previous = wording_revision(found->before->result);
    g_autoptr(GString) text = g_string_new("after ");
    g_string_append(text, *previous ? previous : found->before->folder->label);
    if (found->run->work_change)
        g_string_append_printf(text, "; the work changed (%s)", found->run->work_change);
    else if (found->same_programs)
        g_string_append(text, "; same programs");
    g_autofree char *doubt = wording_doubt(&found->change);
    if (doubt)
        g_string_append_printf(text, "; %s", doubt);
    table_add(table, "%s", text->str);
}

text_table *steps_table(const history *all) {
    static const char *const titles[] = {PLACE_TITLES, "span",   ">p50", ">p99",
                                         ">level",     "remark", NULL};
    text_table *table = table_new(titles);
    g_autoptr(GArray) runs = all_runs(all);
    for (guint i = 0; i < runs->len; i++) {
        const placed_run *at = &g_array_index(runs, placed_run, i);
        for (guint c = 0; c < at->series->components->len; c++) {
            const char *id = at->series->components->pdata[c];
            const history_step *p50 = step_at(at, id, STAT_P50), *p99 = step_at(at, id, STAT_P99);
            if (!p50 && !p99)
                continue;

            add_place(table, at);
            table_add(table, "%s", component_title(id));
            add_step_size(table, p50);
            add_step_size(table, p99);
            add_step_levels(table, step_that_matters(p50, p99));
            add_step_remark(table, step_that_matters(p50, p99));
        }
    }
    return table;
}

static void append_limit_changes(GString *text, const attempt_result *before,
                                 const attempt_result *after) {
    for (guint i = 0; i < after->components.count; i++) {
        const component_statistics *now = &after->components.items[i];
        const component_statistics *then = result_component(before, now->id);
        g_autofree char *old_limit = then ? describe_limit(then) : NULL;
        g_autofree char *new_limit = describe_limit(now);
        if (then && !g_str_equal(old_limit, new_limit))
            g_string_append_printf(text, "; %s %s → %s ms", component_title(now->id), old_limit,
                                   new_limit);
    }
}

text_table *changes_table(const history *all) {
    static const char *const titles[] = {PLACE_TITLES, "change", NULL};
    text_table *table = table_new(titles);
    g_autoptr(GArray) runs = all_runs(all);
    for (guint i = 0; i < runs->len; i++) {
        const placed_run *at = &g_array_index(runs, placed_run, i);
        if (at->run->limits_change) {
            g_autoptr(GString) text = g_string_new(at->run->limits_change);
            append_limit_changes(text, at->run[-1].result, at->run->result);
            add_place(table, at);
            table_add(table, "The limits changed: %s", text->str);
        }
        if (at->run->work_change) {
            add_place(table, at);
            table_add(table, "The work changed: %s", at->run->work_change);
        }
    }
    return table;
}

static const char *reason_of(const attempt *next) {
    if (next->damaged)
        return next->denied ? "reading denied" : "damaged evidence";
    if (!next->finished)
        return "never finished";
    return next->record->reason == NO_REASON ? "" : reason_code(next->record->reason);
}

text_table *report_attempts(const standing *scenario) {
    static const char *const titles[] = {"time (UTC)", "verdict", "reason",
                                         "purpose",    "attempt", NULL};
    text_table *table = table_new(titles);
    const gboolean several = scenario->attempts->len > 1;
    for (guint i = scenario->attempts->len; i-- > 0;) {
        const attempt *next = scenario->attempts->pdata[i];
        const attempt_request *request = next->record->request;
        add_time(table, next->record);
        add_verdict(table, next->record->status, FALSE);
        table_add(table, "%s", reason_of(next));
        table_add(table, "%s", request->canonical ? "canonical" : "diagnostic");

        /* The attempts' folders differ only in how their names end. */
        const char *ending = request->attempt ? strrchr(request->attempt, '-') : NULL;
        table_add(table, "%s%s", ending ? ending + 1 : "-",
                  several && next == scenario->deciding ? " *" : "");
    }
    if (several)
        g_ptr_array_add(table->notes, g_strdup("* the deciding attempt"));
    return table;
}
