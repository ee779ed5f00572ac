/* The sentences that explain a standing, and say what to run next. Each gives new text. */
#ifndef BOXGATE_VERDICT_ADVICE_H
#define BOXGATE_VERDICT_ADVICE_H

#include "records/result.h"

/* How the commands can refer to things from where the user now is. It decides no status. */
typedef struct {
    const char *folder_name; /* the results folder, or the archive that it was unpacked from */
    const char *folder;      /* the same folder by its absolute path */
    gboolean is_unpacked;
    gboolean (*path_exists)(const char *path); /* NULL takes every recorded path as it is */
} advice_place;

/* `pass` is a canonical pass of the same scenario and machine that was not launched before the
 * failure and did not clear it, or NULL. The advised command is made like that of `pattern`. */
char *note_on_failure(const attempt_result *failure, const attempt_result *pass,
                      gboolean is_old_recording, guint others);
char *advice_on_failure(const attempt_result *failure, const attempt_result *pass,
                        const attempt_request *pattern, const advice_place *place);

char *advice_on_damage(gboolean is_denied, const advice_place *place);

/* For a standing that rests on a diagnostic attempt. */
char *advice_on_diagnostic(const attempt_request *diagnostic, const attempt_request *pattern,
                           const advice_place *place);

#endif
