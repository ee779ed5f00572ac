/* Recording a provider's output, to be its reference from then on. */
#ifndef BOXGATE_CHECK_RECORDING_H
#define BOXGATE_CHECK_RECORDING_H

#include "check/agreement.h"

typedef struct {
    char *text; /* of a file for `--expected`; NULL if there was nothing to record */
    guint frames, boxes;
    gboolean has_recipe; /* and so an agreement with boxgate's own boxes */
    agreement agreement;
} recording;

void recording_clear(recording *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recording, recording_clear)

/* Fills the zeroed `made`, if the options (or their fixture.json) have a provider and no expected
 * file. Refuses output that no gate should be held to: none at all, output that varies and, unless
 * it is to be taken as given, output that is mostly not boxgate's. The process must have a single
 * thread. */
gboolean recording_make(const options *given, recording *made, GError **error);

#endif
