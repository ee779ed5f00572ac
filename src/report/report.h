/* Rendering results folders for people and for other tools. */
#ifndef BOXGATE_REPORT_REPORT_H
#define BOXGATE_REPORT_REPORT_H

#include "analysis/history.h"
#include "report/describe.h"

/* To add a format, write its function in a file of its own and list it here: its name, and the
 * ending of a file name that selects it, or NULL. Add the name to the choices of --format too. */
#define EACH_REPORT_FORMAT(X)                                                                      \
    X(html, ".html") X(markdown, ".md") X(junit, ".xml") X(json, NULL) X(perfetto, ".json")

/* Each appends a whole document. */
#define DECLARE_REPORT(name, ending) void report_##name(GString *out, const history *all);
EACH_REPORT_FORMAT(DECLARE_REPORT)

/* A table of one run's results, with the columns that Neat's runner gives it. */
void report_run_as_markdown(GString *out, const GPtrArray *results);

/* Every attempt of a scenario, newest first. */
text_table *report_attempts(const standing *scenario);

#endif
