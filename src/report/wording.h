/* What the formats say alike: their sentences and tables, as plain text. */
#ifndef BOXGATE_REPORT_WORDING_H
#define BOXGATE_REPORT_WORDING_H

#include "report/report.h"

/* Each returns new text. */

/* "2027-01-04 03:17", in UTC; "" if the time is not known. */
char *wording_time(const attempt_result *result);
/* A commit's hash is cut to ten digits; "" if there is no revision. */
char *wording_revision(const attempt_result *result);
/* "ID on MACHINE", or the id alone if the machine has no name. */
char *wording_series(const history_series *series);
/* Why a scenario stands as it does: the reason code, and then sentences. */
char *wording_why(const standing *scenario);
/* What to run next about a series that has not passed, or "". */
char *wording_next_step(const history_series *series);
/* "3 of 4 passed", and for several folders their number and dates. */
char *wording_tally(const history *all);

/* Splits sentences at their `commands`, which are the parts of odd index. Where a user's name holds
 * a backtick or anything else that could end a command early, the text stays in one part. */
GStrv wording_split_commands(const char *text);

/* Whether the standing is a failure that a busy machine explains. */
gboolean standing_is_disturbed(const standing *scenario);
/* Whether there are enough folders or runs to show steps and trends. */
gboolean history_has_trends(const history *all);

/* Each returns an array of sentences. The first has what cannot be read or trusted, which fails the
 * report. The second has what decides nothing: old failures, scenarios that were not run, files
 * that are no results. */
GPtrArray *wording_problems(const history *all);
GPtrArray *wording_remarks(const history *all);

/* Each series' latest standing. */
text_table *standings_table(const history *all);
/* The next three are newest first. */
text_table *steps_table(const history *all);
text_table *changes_table(const history *all);
text_table *entries_table(const history_series *series);

#endif
