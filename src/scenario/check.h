/* What each input's output must be. */
#ifndef BOXGATE_SCENARIO_CHECK_H
#define BOXGATE_SCENARIO_CHECK_H

#include "fixture/detections.h"

typedef struct output_check output_check;

/* Works out the right output of every frame, for the subject that `settings` names. */
output_check *output_check_new(const fixture *frames, const options *settings, GError **error);
void output_check_free(output_check *self);

/* Whether the published bytes are right for that input. Allocates only to report a difference. */
gboolean output_check_frame(output_check *self, guint input, const void *wire, gsize wire_size,
                            GError **error);

/* The reference's count for that input. */
guint32 output_check_candidates(const output_check *self, guint input);

/* Whether `plan` agrees with the fixture's `expected` file, if it has one. */
gboolean output_check_expected(const output_check *self, const bg_plan *plan, GError **error);

#endif
