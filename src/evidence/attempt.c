#include "evidence/attempt.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/digests.h"
#include "samples/spans.h"
#include "samples/tabular.h"

#include <sys/file.h>
#include <unistd.h>

enum { BLOCK = 1 << 16, LONGEST_LINE = 2048 };

static char *read_at(int fd, off_t offset) {
    char text[LONGEST_LINE];
    ssize_t got = pread(fd, text, sizeof text, offset);
    return g_utf8_make_valid(text, MAX(got, 0));
}

/* The rest of the first line that has the marker, and any indented lines after it. */
static char *find_harness_error(int fd) {
    static const char marker[] = "PERF_HARNESS_ERROR:";
    char block[BLOCK];
    ssize_t got;
    for (off_t offset = 0; (got = pread(fd, block, BLOCK, offset)) >= (ssize_t)sizeof marker;
         offset += got - (ssize_t)sizeof marker + 1) {
        const char *found = memmem(block, (size_t)got, marker, strlen(marker));
        if (!found)
            continue;

        char *text = read_at(fd, offset + (found - block) + (off_t)strlen(marker));
        char *end = strchrnul(text, '\n');
        while (g_str_has_prefix(end, "\n  "))
            end = strchrnul(end + 1, '\n');
        *end = '\0';
        return text;
    }
    return NULL;
}

static char *last_line(int fd) {
    off_t size = lseek(fd, 0, SEEK_END);
    g_autofree char *tail = g_strchomp(read_at(fd, MAX(size - 300, 0)));
    const char *start = strrchr(tail, '\n');
    return *tail ? g_strdup(start ? start + 1 : tail) : NULL;
}

static void search_log(const char *folder, const char *name, char **harness_error,
                       char **last_words) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = file_open(path, G_MAXSIZE, NULL);
    if (fd < 0)
        return;

    if (!*harness_error)
        *harness_error = find_harness_error(fd);
    if (!*last_words)
        *last_words = last_line(fd);
    close(fd);
}

/* An archive may have lost an empty log. */
static GBytes *read_stdout(const char *folder) {
    g_autofree char *path = g_build_filename(folder, STDOUT_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_bytes_new_static("", 0);
    return file_map(path, JSON_MAX_BYTES, NULL);
}

static gboolean has_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean is_table_of_format_2(const attempt_request *request) {
    return request->format == 2 && g_strcmp0(request->input, INPUT_TABLE_FILE) == 0;
}

/* Format 2 stored no spans of a table, but only their figures. Today's reader may refuse the table
 * or read it otherwise, so this is for plots and slowest frames, and never for the verdict. */
static duration_table *read_table_of_format_2(const char *folder, const scenario_limits *limits) {
    g_autofree char *path = g_build_filename(folder, INPUT_TABLE_FILE, NULL);
    g_autofree char *text = file_read_text(path, DURATIONS_MAX_BYTES, NULL);
    g_auto(GStrv) ids = limits_component_ids(limits);
    return text ? tabular_parse(text, &(span_choice){.spans = (const char **)ids}, NULL) : NULL;
}

static gboolean has_stored_spans(const char *folder, const attempt_request *request) {
    return request->format >= 3 ? has_file(folder, RECORDING_FILE)
                                : request->input && has_file(folder, SPANS_FILE);
}

duration_table *attempt_durations(const attempt *self) {
    if (!self->folder || !self->finished || self->damaged)
        return NULL;

    const attempt_request *request = self->record->request;
    if (has_stored_spans(self->folder, request))
        return spans_load(self->folder, NULL);
    return is_table_of_format_2(request) && self->limits
               ? read_table_of_format_2(self->folder, self->limits)
               : NULL;
}

attempt_result *attempt_verdict(const char *folder, attempt_request *request,
                                const scenario_limits *limits, const attempt_outcome *outcome) {
    g_autofree char *harness_error = NULL, *last_words = NULL;
    if (outcome->kind == OUTCOME_EXITED && outcome->returncode != 0) {
        search_log(folder, STDERR_FILE, &harness_error, &last_words);
        search_log(folder, STDOUT_FILE, &harness_error, &last_words);
    }

    g_autoptr(GBytes) printed = read_stdout(folder);
    g_autofree char *samples_path = g_build_filename(folder, SAMPLES_FILE, NULL);
    g_autoptr(GError) problem = NULL;
    g_autoptr(samples) rows = NULL;
    g_autoptr(duration_table) durations = NULL;
    if (has_stored_spans(folder, request))
        durations = spans_load(folder, &problem);
    else if (has_file(folder, SAMPLES_FILE))
        rows = samples_read(samples_path, &problem);

    return verdict_of(&(observation){.request = request,
                                     .limits = limits,
                                     .outcome = outcome,
                                     .printed = printed,
                                     .harness_error = harness_error,
                                     .last_words = last_words,
                                     .samples = rows,
                                     .durations = durations,
                                     .samples_problem = problem ? problem->message : NULL});
}

gboolean attempt_is_unfinished(const char *folder) {
    g_autofree char *marker = g_build_filename(folder, UNFINISHED_FILE, NULL);
    return g_file_test(marker, G_FILE_TEST_EXISTS);
}

gboolean attempt_is_live(const char *folder) {
    g_autofree char *marker = g_build_filename(folder, UNFINISHED_FILE, NULL);
    int fd = file_open(marker, G_MAXSIZE, NULL);
    if (fd < 0)
        return FALSE;

    gboolean is_held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_held;
}

static json_t *read_in(const char *folder, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_file_read(path, error);
}

attempt_result *attempt_read_result(const char *folder, GError **error) {
    g_autoptr(json_t) object = read_in(folder, RESULT_FILE, error);
    if (!object)
        return NULL;

    attempt_result *result = result_from_json(object, error);
    if (!result)
        g_prefix_error(error, RESULT_FILE ": ");
    return result;
}

static gboolean check_planned(const attempt_request *stored, const attempt_request *planned,
                              GError **error) {
    const attempt_identity *is = &stored->identity, *was = &planned->identity;
    gboolean alike = stored->format == planned->format &&
                     g_str_equal(stored->scenario_id, planned->scenario_id) &&
                     g_strcmp0(stored->attempt, planned->attempt) == 0 &&
                     stored->canonical == planned->canonical &&
                     g_strcmp0(is->machine, was->machine) == 0 &&
                     g_strcmp0(is->limits.baseline, was->limits.baseline) == 0;

    /* Files have no digests yet when a run is planned. */
    for (int id = 0; id < OPT_COUNT; id++)
        alike &= g_strcmp0(is->work.options.given[id], was->work.options.given[id]) == 0;
    return alike || FAIL(error, "its result is not the one that its run record planned");
}

static gboolean read_limits(const char *folder, const attempt_request *request,
                            scenario_limits **limits, GError **error) {
    const char *applied = request->identity.limits.baseline;
    if (!applied)
        return TRUE;

    g_autofree char *path = g_build_filename(folder, BASELINE_FILE, NULL);
    g_autofree char *digest = file_sha256(path, error);
    if (!digest)
        return FALSE;
    if (!g_str_equal(digest, applied))
        return FAIL(error, BASELINE_FILE " is not the baseline that was applied");

    *limits = limits_read(path, request->scenario_id, error);
    return *limits != NULL;
}

static attempt_result *recompute(const char *folder, attempt_result *stored,
                                 const scenario_limits *limits, GError **error) {
    g_autoptr(json_t) ending = read_in(folder, OUTCOME_FILE, error);
    if (!ending)
        return NULL;
    g_auto(attempt_outcome) outcome = outcome_from_json(ending);
    if (!limits && outcome.kind != OUTCOME_REFUSED)
        return FAIL_NULL(error, "it has a verdict but no baseline");

    g_autoptr(attempt_result) again = attempt_verdict(folder, stored->request, limits, &outcome);
    const char *difference = result_verdict_difference(again, stored);

    /* Of a table, format 2 has the slowest frames and the proofs only in its result. */
    if (!difference && is_table_of_format_2(stored->request))
        return result_ref(stored);
    if (!difference) {
        again->timestamp = g_strdup(stored->timestamp);
        again->not_run = g_strdupv(stored->not_run);
        return g_steal_pointer(&again);
    }

    /* An earlier release failed some output that this one accepts, or gave it another code. */
    if (stored->request->format < FORMAT_VERSION && stored->status == STATUS_FAIL)
        return result_ref(stored);
    return FAIL_NULL(error,
                     "the %s in its result does not follow from its evidence, which gives %s: %s",
                     difference, status_name(again->status), again->detail);
}

attempt_result *attempt_verify(const char *folder, const attempt_request *planned,
                               scenario_limits **limits, GError **error) {
    if (!digests_check(folder, error))
        return NULL;

    g_autoptr(attempt_result) stored = attempt_read_result(folder, error);
    if (!stored || !check_planned(stored->request, planned, error) ||
        !read_limits(folder, stored->request, limits, error))
        return NULL;
    return recompute(folder, stored, *limits, error);
}
