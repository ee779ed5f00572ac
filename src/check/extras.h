/* One detection's mask, keypoints or rotated box: comparing it with another's, and its JSON. */
#ifndef BOXGATE_CHECK_EXTRAS_H
#define BOXGATE_CHECK_EXTRAS_H

#include "check/detections.h"

/* "masks", "keypoints" or "rotated boxes". */
const char *extras_name(bg_extra_kind kind);

/* Whether detection `i` of `found` has the extras of detection `j` of `right`. A keypoint or a
 * rotated box's corner may be `pixels` away, and a visibility `score`. A mask may differ in four
 * cells for each of those pixels, but never in more than a tenth of its own. */
gboolean extras_match(const bg_detections *found, guint i, const bg_detections *right, guint j,
                      double pixels, double score);

/* Whether they are roughly the same, as two decoders of one model should be. */
gboolean extras_agree(const bg_detections *found, guint i, const bg_detections *right, guint j);

/* How they differ, such as "keypoint 3 is at 10,20 ..., and not at ...". */
char *extras_difference(const bg_detections *found, guint i, const bg_detections *right, guint j,
                        double pixels, double score);

/* Adds "keypoints", "rotated", or "prototype_mask" and any "mask" to a detection's object. */
void extras_to_json(const bg_detections *self, guint i, json_t *detection);

/* Reads those that `self` has room for. It is an error if the object lacks them. */
gboolean extras_from_json(bg_detections *self, guint i, const json_t *detection, GError **error);

#endif
