/* The sentences that explain a standing, and say what to run next. Each gives new text. An advised
 * command is made like that of `pattern`. */
#ifndef BOXGATE_VERDICT_ADVICE_H
#define BOXGATE_VERDICT_ADVICE_H

#include "verdict/clearing.h"

/* Its folder within the results folder, after that folder's name if there are several. */
char *attempt_name(const timeline *past, const attempt *self);

/* `pass` is the one that a user would expect to have cleared the failure, or NULL. `count` is that
 * of the failures which stand, with this one. */
char *note_on_failure(const timeline *past, const attempt *failure, const attempt *pass,
                      guint count);
char *advice_on_failure(const timeline *past, const attempt *failure, const attempt *pass,
                        const attempt_request *pattern);

char *advice_on_damage(const attempt *damaged);

/* For a standing that rests on a diagnostic attempt, or on a result without its evidence. */
char *advice_on_unproven(const attempt *deciding, const attempt_request *pattern);

#endif
