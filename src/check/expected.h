/* The right boxes of each frame: from the file that `--expected` names, which has the form that
 * `decode --json` prints, or from the scalar reference. */
#ifndef BOXGATE_CHECK_EXPECTED_H
#define BOXGATE_CHECK_EXPECTED_H

#include "check/detections.h"

#define REFERENCE_NAME "boxgate's reference"

/* The reference's bg_detections for each frame. `with_ties` adds some boxes past top-K, which show
 * those that tie with the last. */
GPtrArray *reference_of_frames(const fixture *frames, gboolean with_ties, GError **error);
/* The plan that decodes those. */
bg_plan *reference_plan(const fixture *frames, gboolean with_ties, GError **error);

/* A bg_detections for each frame, from the fixture's `expected` file; an empty array without one.
 */
GPtrArray *expected_read(const fixture *frames, GError **error);

/* Such a file's text for these detections. It reads well in a diff: each box has a line, and they
 * are in one order whatever the decoder's. Fails if expected_read() could not read it back. */
char *expected_format(const fixture *frames, const GPtrArray *found, GError **error);

/* One frame as `decode --json` prints it. */
json_t *detections_to_json(const bg_detections *self, const fixture_frame *frame);

#endif
