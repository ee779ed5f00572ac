/* The history for scripts. The manual page lists the keys. */
#include "report/wording.h"

static void set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_text(text));
}

/* When a run was launched, and from what. */
static json_t *origin_to_json(const history_run *run) {
    const launch_origin *origin = &run->result->request->origin;
    json_t *object = json_object();
    set_text(object, "revision", origin->revision);
    set_text(object, "timestamp", result_time(run->result));
    set_text(object, "ci_job_url", origin->ci_job_url);
    set_text(object, "folder", run->folder->label);
    return object;
}

static json_t *step_to_json(const history_step *found) {
    json_t *object = json_object();
    set_text(object, "component_id", found->component_id);
    set_text(object, "statistic", statistic_name(found->statistic));
    json_object_set_new(object, "percent", json_real(step_percent(&found->change)));
    json_object_update_new(object, origin_to_json(found->run));
    set_text(object, "previous_revision", found->before->result->request->origin.revision);
    json_object_set_new(object, "before_ms", json_real(found->change.before));
    json_object_set_new(object, "after_ms", json_real(found->change.after));
    json_object_set_new(object, "same_programs", json_boolean(found->same_programs));
    json_object_set_new(object, "confirmed", json_boolean(found->change.confirmed));
    json_object_set_new(object, "undone", json_boolean(found->change.is_undone));
    return object;
}

static json_t *change_to_json(const history_run *run) {
    json_t *object = origin_to_json(run);
    set_text(object, "limits", run->limits_change);
    set_text(object, "work", run->work_change);
    return object;
}

static void set_standing(json_t *object, const history_series *series) {
    if (!series->deciding) {
        set_text(object, "status", NULL);
        return;
    }

    const standing *scenario = series->deciding->standing;
    g_autofree char *why = wording_why(scenario), *next_step = wording_next_step(series);
    set_text(object, "status", status_name(scenario->status));
    set_text(object, "folder", series->deciding->folder->label);
    set_text(object, "detail", why);
    set_text(object, "next_step", *next_step ? next_step : NULL);
    json_object_set_new(object, "disturbed", json_boolean(standing_is_disturbed(scenario)));
}

static json_t *series_to_json(const history_series *series) {
    json_t *steps = json_array(), *changes = json_array();
    for (guint i = 0; i < series->steps->len; i++)
        json_array_append_new(steps, step_to_json(SERIES_STEP(series, i)));
    for (guint i = 0; i < series->runs->len; i++) {
        const history_run *run = SERIES_RUN(series, i);
        if (run->limits_change || run->work_change)
            json_array_append_new(changes, change_to_json(run));
    }

    json_t *object = json_object();
    set_text(object, "scenario_id", series->scenario_id);
    set_text(object, "machine", series->machine);
    set_standing(object, series);
    json_object_set_new(object, "runs", json_integer(series->runs->len));
    json_object_set_new(object, "steps", steps);
    json_object_set_new(object, "changes", changes);
    return object;
}

void report_json(GString *out, const history *all) {
    json_t *series = json_array();
    for (guint i = 0; i < all->series->len; i++)
        json_array_append_new(series, series_to_json(all->series->pdata[i]));

    g_autoptr(GPtrArray) problems = wording_problems(all);
    g_autoptr(GPtrArray) remarks = wording_remarks(all);
    g_autoptr(json_t) document =
        json_pack("{s:s, s:o, s:o, s:o}", "status", status_name(all->status), "series", series,
                  "problems", sentences_to_json(problems), "notes", sentences_to_json(remarks));
    g_autofree char *text = json_format(document, JSON_STYLE);
    g_string_append_printf(out, "%s\n", text);
}
