/* Where `decode` puts detections: on stdout, and in the files that its options name. It takes a
 * frame at a time, and nothing appears until the last has come. */
#ifndef BOXGATE_CLI_DELIVERY_H
#define BOXGATE_CLI_DELIVERY_H

#include "check/detections.h"

typedef struct delivery delivery;

/* Both arguments must outlive it. */
delivery *delivery_new(const options *given, const fixture *frames, GError **error);
void delivery_free(delivery *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(delivery, delivery_free)

/* Whether detections must come with their masks at the source's size. */
gboolean delivery_needs_source_masks(const delivery *self);

gboolean delivery_add(delivery *self, const fixture_frame *frame, const bg_detections *found,
                      GError **error);
gboolean delivery_finish(delivery *self, GError **error);

#endif
