/* A snapshot of a provider's output, which later runs must match. */
#ifndef BOXGATE_CHECK_SNAPSHOT_H
#define BOXGATE_CHECK_SNAPSHOT_H

#include "check/agreement.h"

typedef struct {
    char *text; /* of a file for `--expected`; NULL if there was nothing to record */
    guint frames, boxes;
    gboolean has_recipe; /* and so an agreement with boxgate's own boxes */
    agreement agreement;
} snapshot;

void snapshot_clear(snapshot *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(snapshot, snapshot_clear)

/* Fills the zeroed `made`, if the options (or their fixture.json) have a provider and no expected
 * file. Refuses output that no gate should be held to: none at all, output that varies and, unless
 * it is to be taken as given, output that is mostly not boxgate's. The process must have a single
 * thread. */
gboolean snapshot_make(const options *given, snapshot *made, GError **error);

#endif
