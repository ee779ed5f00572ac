/* The sentences that explain a standing, and say what to run next. Each gives new text. */
#ifndef BOXGATE_VERDICT_ADVICE_H
#define BOXGATE_VERDICT_ADVICE_H

#include "records/result.h"

/* `pass` is a canonical pass of the same scenario and machine that was not launched before the
 * failure and did not clear it, or NULL. */
char *note_on_failure(const attempt_result *failure, const attempt_result *pass, guint others);
char *advice_on_failure(const attempt_result *failure, const attempt_result *pass,
                        const char *folder_name);

char *advice_on_damage(gboolean is_denied, const char *folder_name);

/* For a standing that rests on a diagnostic attempt. */
char *advice_on_diagnostic(const attempt_result *diagnostic, const char *folder_name);

#endif
