#include "base/files.h"
#include "cli/cli.h"
#include "report/report.h"
#include "unpack/sources.h"

#include <unistd.h>

extern const cli_command cmd_report;

typedef struct {
    const char *name, *ending;
    void (*render)(GString *out, const GPtrArray *archives);
} report_format;

#define FORMAT_ROW(name, ending) {#name, ending, report_##name},
#define FORMAT_NAME(name, ending) " " #name
static const report_format formats[] = {EACH_REPORT_FORMAT(FORMAT_ROW)};

static const report_format *choose_format(const char *name, const char *output) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (name ? g_str_equal(name, formats[i].name)
                 : output && file_has_ending(output, formats[i].ending))
            return &formats[i];
    return name ? NULL : formats;
}

static int report(char **argv) {
    g_autofree char *name = NULL, *output = NULL;
    const GOptionEntry flags[] = {{"format", 0, 0, G_OPTION_ARG_STRING, &name,
                                   "The report's format (default: by the file's ending, else html)",
                                   "html|markdown|junit|perfetto"},
                                  {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                   "The file to write (default: stdout)", "FILE"},
                                  G_OPTION_ENTRY_NULL};
    g_auto(GStrv) folders = cli_parse(&cmd_report, argv, flags, 0, NULL, 1, G_MAXUINT);
    const report_format *format = choose_format(name, output);
    if (!folders)
        return EXIT_USAGE;
    if (!format)
        return cli_fail(EXIT_USAGE, "--format: '%s' is not one of" EACH_REPORT_FORMAT(FORMAT_NAME),
                        name);
    if (!output && !name && isatty(STDOUT_FILENO))
        return cli_fail(EXIT_USAGE, "give -o report.html, or --format markdown to read it here");
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) archives = g_ptr_array_new_with_free_func((GDestroyNotify)archive_free);
    g_autoptr(source_list) sources = sources_open(folders, &error);
    if (!sources)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    for (guint i = 0; i < sources->items->len; i++) {
        archive *results = archive_open(source_at(sources, i)->folder, &error);
        if (!results)
            return cli_fail(EXIT_USAGE, "%s", error->message);
        g_ptr_array_add(archives, results);
    }
    g_autoptr(GString) text = g_string_new("");
    format->render(text, archives);
    const char *summary =
        format->render == report_markdown ? g_getenv("GITHUB_STEP_SUMMARY") : NULL;
    if (!cli_write(output ? output : "-", text->str, text->len, &error) ||
        (summary && *summary && !cli_append(summary, text->str, text->len, &error)))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return EXIT_PASSED;
}

const cli_command cmd_report = {"report", "RESULTS...",
                                "Write HTML, Markdown, JUnit or Perfetto from results folders",
                                "boxgate report results/week-* -o report.html", report};
