#include "report/wording.h"

#include "verdict/first_step.h"

#include <math.h>

enum { HASH_DIGITS = 40, SHOWN_HASH_DIGITS = 10, STALE_DAYS = 3, SECONDS_A_DAY = 86400 };

char *wording_time(const attempt_result *result) {
    double seconds = seconds_of_timestamp(result_time(result));
    g_autoptr(GDateTime) time =
        isnan(seconds) ? NULL : g_date_time_new_from_unix_utc((gint64)seconds);
    return time ? g_date_time_format(time, "%F %R") : g_strdup("");
}

char *wording_revision(const attempt_result *result) {
    const char *revision = result->request->origin.revision;
    if (!revision)
        return g_strdup("");

    gboolean is_hash =
        strlen(revision) >= HASH_DIGITS && !revision[strspn(revision, "0123456789abcdef")];
    return is_hash ? g_strndup(revision, SHOWN_HASH_DIGITS) : g_strdup(revision);
}

char *wording_series(const history_series *series) {
    if (!*series->machine)
        return g_strdup(series->scenario_id);
    return g_strdup_printf("%s on %s", series->scenario_id, series->machine);
}

gboolean standing_is_disturbed(const standing *scenario) {
    return scenario->status == STATUS_FAIL && scenario->deciding->record->disturbed;
}

static void append_sentence(GString *text, const char *sentence) {
    if (sentence && *sentence)
        g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", sentence);
}

char *wording_why(const standing *scenario) {
    const attempt_result *result = scenario->deciding->record;
    GString *text = g_string_new("");
    if (result->reason != NO_REASON)
        g_string_printf(text, "%s%s:", reason_code(result->reason),
                        standing_is_disturbed(scenario) ? " (disturbed)" : "");

    /* The attempt of an unproven standing passed, and its sentence would say so. */
    if (scenario->status == result->status)
        append_sentence(text, result->detail);
    append_sentence(text, scenario->note);
    return g_string_free(text, FALSE);
}

/* An archive's files are gone again once the report is written. */
static void advise_diagnosis(GString *text, const standing *scenario) {
    const attempt_request *request = scenario->deciding->record->request;
    const results_place *place = scenario->deciding->place;
    g_autofree char *command =
        command_to_diagnose(request, place->is_unpacked ? "FOLDER" : place->folder_name, TRUE);
    g_string_append_printf(text, "`%s`%s%s says where the time goes.", command,
                           request->origin.board ? "" : " on that machine",
                           place->is_unpacked ? ", with an unpacked copy," : "");
}

char *wording_next_step(const history_series *series) {
    const standing *scenario = series->deciding->standing;
    const attempt_result *result = scenario->deciding->record;
    GString *text = g_string_new("");

    if (scenario->status == STATUS_FAIL && scenario->deciding->folder &&
        first_step_after(result) == FIRST_DIAGNOSE)
        advise_diagnosis(text, scenario);
    append_sentence(text, scenario->next_step);
    return g_string_free(text, FALSE);
}

GStrv wording_split_commands(const char *text) {
    const char *only_commands = "^[^`]*((?<![^ (])`[a-z-][^`\\p{C}]*`(?=[ .,;:)]|\\z)[^`]*)*\\z";
    if (g_utf8_validate(text, -1, NULL) && g_regex_match_simple(only_commands, text, 0, 0))
        return g_strsplit(text, "`", -1);
    return g_strdupv((char *[]){(char *)text, NULL});
}

static const attempt_result *latest_result(const history_series *series) {
    const GPtrArray *attempts = SERIES_ENTRY(series, series->entries->len - 1)->standing->attempts;
    return ((const attempt *)attempts->pdata[attempts->len - 1])->record;
}

char *wording_tally(const history *all) {
    guint standing_now = 0, passed = 0;
    for (guint i = 0; i < all->series->len; i++) {
        const history_entry *deciding = ((const history_series *)all->series->pdata[i])->deciding;
        standing_now += deciding != NULL;
        passed += deciding && deciding->standing->status == STATUS_PASS;
    }

    if (all->folders->len == 1)
        return g_strdup_printf("%u of %u passed", passed, standing_now);
    return g_strdup_printf("%u of %u passed, as of the latest of %u folders", passed, standing_now,
                           all->folders->len);
}

gboolean history_has_trends(const history *all) {
    enum { FEWEST_RUNS = 4 };
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        if (series->runs->len >= FEWEST_RUNS || series->steps->len > 0)
            return TRUE;
    }
    return all->folders->len > 1;
}

GPtrArray *wording_problems(const history *all) {
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all->folders->len; i++) {
        const results_folder *folder = all->folders->pdata[i];
        for (guint p = 0; p < folder->problems->len; p++) {
            const char *problem = folder->problems->pdata[p];
            ADD_SENTENCE(sentences,
                         "%s: %s%s Restore the folder, or run the gate into a new one%s.",
                         folder->label, problem, g_str_has_suffix(problem, ".") ? "" : ".",
                         all->folders->len > 1 ? " and leave this one out" : "");
        }
    }
    return sentences;
}

/* A failure that went away because the test got easier is the one that a reader must hear of. */
static void remark_on_easier_pass(GPtrArray *sentences, const history_series *series,
                                  const history_entry *failed) {
    const attempt_identity *before = &failed->standing->deciding->record->request->identity;
    const attempt_identity *after = &failed->superseded_by->request->identity;
    const char *limits = limits_difference(&before->limits, &after->limits);
    const char *work = work_difference(&before->work, &after->work);
    if ((!limits && !work) || result_judged_nothing(failed->standing->deciding->record))
        return;

    g_autofree char *name = wording_series(series);
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%s failed in %s, and passed only after", name, failed->folder->label);
    if (limits)
        g_string_append_printf(text, " its limits changed (%s)%s", limits, work ? " and" : "");
    if (work)
        g_string_append_printf(text, " its work changed (%s)", work);
    ADD_SENTENCE(sentences, "%s.", text->str);
}

static double time_of_failure(const history_entry *failed) {
    return seconds_of_timestamp(result_time(failed->standing->deciding->record));
}

/* One bad run makes no step, so this may be all that leads the reader to its folder. */
static void remark_on_old_failures(GPtrArray *sentences, const history *all) {
    const history_entry *latest = NULL;
    guint count = 0;
    gboolean unnamed = FALSE;
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        const attempt_result *remarked = NULL;
        for (guint e = series->entries->len; e-- > 0;) {
            const history_entry *entry = SERIES_ENTRY(series, e);
            if (!entry->superseded_by || entry->standing->status != STATUS_FAIL)
                continue;
            count++;
            if (!latest || time_of_failure(entry) > time_of_failure(latest))
                latest = entry;
            unnamed |= machine_is_in_doubt(entry->standing->deciding->record->request);
            if (entry->superseded_by != remarked)
                remark_on_easier_pass(sentences, series, entry);
            remarked = entry->superseded_by;
        }
    }

    if (unnamed)
        ADD_SENTENCE(sentences, "Results that name no machine are taken to be of one. If they are "
                                "of several, report each machine's folders alone.");
    if (latest)
        g_ptr_array_insert(
            sentences, 0,
            g_strdup_printf("%u earlier %s followed by a pass, and no longer %s. %s is in %s.",
                            count, count == 1 ? "failure was" : "failures were",
                            count == 1 ? "decides" : "decide", count == 1 ? "It" : "The latest",
                            latest->folder->label));
}

/* A job that died before it wrote any folder leaves last week's pass as the latest. */
static void remark_on_stale_series(GPtrArray *sentences, const history *all) {
    double newest = NAN;
    for (guint i = 0; i < all->series->len; i++)
        newest =
            fmax(newest, seconds_of_timestamp(result_time(latest_result(all->series->pdata[i]))));

    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        const char *launched = latest_result(series)->request->origin.timestamp;
        double days = (newest - seconds_of_timestamp(launched)) / SECONDS_A_DAY;
        g_autofree char *name = wording_series(series);
        if (series->deciding && days > STALE_DAYS)
            ADD_SENTENCE(sentences, "%s was last run %.0f days before the newest result here.",
                         name, days);
    }
}

static gboolean is_current(const history *all, const results_folder *folder) {
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        if (SERIES_ENTRY(series, series->entries->len - 1)->folder == folder)
            return TRUE;
    }
    return folder->standings->len == 0;
}

static void remark_on_folder(GPtrArray *sentences, const results_folder *folder) {
    if (folder->foreign)
        ADD_SENTENCE(sentences,
                     "%s has no boxgate evidence: its results are shown as reported, and not "
                     "recomputed.",
                     folder->label);
    for (guint i = 0; i < folder->not_run->len; i++)
        ADD_SENTENCE(sentences, "%s: %s was not run, as it has neither a baseline nor a program.",
                     folder->label, (const char *)folder->not_run->pdata[i]);

    g_autoptr(GPtrArray) left_out = results_folder_left_out(folder);
    for (guint i = 0; i < left_out->len; i++)
        ADD_SENTENCE(sentences, "%s: %s", folder->label, (const char *)left_out->pdata[i]);
}

GPtrArray *wording_remarks(const history *all) {
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    remark_on_old_failures(sentences, all);
    remark_on_stale_series(sentences, all);
    for (guint i = 0; i < all->folders->len; i++)
        if (is_current(all, all->folders->pdata[i]))
            remark_on_folder(sentences, all->folders->pdata[i]);
    return sentences;
}
