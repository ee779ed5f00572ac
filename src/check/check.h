/* What each input's output must be. boxgate's kernels must publish the reference's very bytes. A
 * provider is held, within tolerances, to the `expected` file or else to the reference. */
#ifndef BOXGATE_CHECK_CHECK_H
#define BOXGATE_CHECK_CHECK_H

#include "check/detections.h"

typedef struct output_check output_check;

/* Works out the right output of every frame, for the subject that `settings` names. */
output_check *output_check_new(const fixture *frames, const options *settings, GError **error);
void output_check_free(output_check *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(output_check, output_check_free)

/* Whether the published bytes are right for that input. It allocates only for bytes that differ
 * from the last right ones. To explain a provider's wrong output, it has a new state of that
 * provider decode every frame. */
gboolean output_check_frame(output_check *self, guint input, const void *wire, gsize wire_size,
                            GError **error);

/* Whether every input had the same output, so that repeating one answer would have passed. Call it
 * once each has been checked. */
gboolean output_check_all_alike(const output_check *self);

/* The reference's count for that input; 0 without a recipe. */
guint32 output_check_candidates(const output_check *self, guint input);

/* Where the subject is one of boxgate's kernels: whether the bytes that it is held to match the
 * `expected` file, if there is one. */
gboolean output_check_expected(const output_check *self, GError **error);

#endif
