#include "base/files.h"
#include "cli/cli.h"
#include "evidence/archive/sources.h"
#include "report/report.h"

#include <unistd.h>

typedef struct {
    const char *name, *ending;
    void (*render)(GString *out, const history *all);
} report_format;

#define FORMAT_ROW(name, ending) {#name, ending, report_##name},
static const report_format formats[] = {EACH_REPORT_FORMAT(FORMAT_ROW)};

static const report_format *format_called(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(name, formats[i].name))
            return &formats[i];
    return NULL;
}

static const report_format *format_of_file(const char *output) {
    for (size_t i = 0; output && i < G_N_ELEMENTS(formats); i++)
        if (formats[i].ending && file_has_ending(output, formats[i].ending))
            return &formats[i];
    return format_called("html");
}

typedef struct {
    const source *from;
    results_folder *opened;
    GError *error;
} opening;

static void open_one(gpointer data, G_GNUC_UNUSED gpointer shared) {
    opening *self = data;
    self->opened = source_read(self->from, &self->error);
}

/* Every verdict is recomputed from its samples, which is most of a report's time. */
static GPtrArray *open_all(const source_list *sources, GError **error) {
    const guint count = sources->items->len;
    g_autofree opening *openings = g_new0(opening, count);
    GThreadPool *pool = g_thread_pool_new(open_one, NULL, (int)g_get_num_processors(), FALSE, NULL);
    for (guint i = 0; i < count; i++) {
        openings[i].from = source_at(sources, i);
        g_thread_pool_push(pool, &openings[i], NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);

    g_autoptr(GPtrArray) folders =
        g_ptr_array_new_with_free_func((GDestroyNotify)results_folder_free);
    for (guint i = 0; i < count; i++) {
        if (openings[i].opened)
            g_ptr_array_add(folders, openings[i].opened);
        else if (folders->len == i)
            g_propagate_error(error, openings[i].error);
        else
            g_error_free(openings[i].error);
    }
    return folders->len == count ? g_steal_pointer(&folders) : NULL;
}

static gboolean write_report(char *const *paths, const report_format *format, const char *output,
                             GError **error) {
    g_autoptr(source_list) sources = sources_open(paths, error);
    if (!sources)
        return FALSE;
    g_autoptr(GPtrArray) folders = open_all(sources, error);
    if (!folders)
        return FALSE;

    g_autoptr(history) all = history_new(folders);
    g_autoptr(GString) text = g_string_new("");
    format->render(text, all);
    if (!cli_write(output ? output : "-", text->str, text->len, error))
        return FALSE;

    return format->render != report_markdown || cli_add_to_job_summary(text, error);
}

static int report(const command_request *request) {
    const char *name = request->given.given[OPT_FORMAT], *output = request->given.given[OPT_OUTPUT];
    const report_format *format = name ? format_called(name) : format_of_file(output);
    if (!output && !name && isatty(STDOUT_FILENO))
        return cli_fail(EXIT_USAGE, "give -o report.html, or --format markdown to read it here");

    g_autoptr(GError) error = NULL;
    if (!write_report(request->operands, format, output, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return EXIT_PASSED;
}

const cli_command cmd_report = {
    .name = "report",
    .job = JOB_RESULTS,
    .summary = "Write a report of one results folder, or the history of many",
    .details = "Given several folders, the report starts with each scenario's latest standing on "
               "each machine, and says when its p50 or p99 changed. Each of RESULTS is a folder, "
               "or a .tar.gz or .zip of one.",
    .example = "boxgate report results/week-* -o report.html",
    .groups = OF_REPORT,
    .operands = {"RESULTS...", 1, G_MAXUINT, .are_paths = TRUE},
    .main = report,
};
