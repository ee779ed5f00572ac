/* Detections as the results file that pycocotools' loadRes() takes. */
#ifndef BOXGATE_CHECK_COCO_H
#define BOXGATE_CHECK_COCO_H

#include "check/detections.h"

typedef struct coco_writer coco_writer;

/* Starts a file for the detections of such `frames`. The caller checks `to` for errors. */
coco_writer *coco_new(const fixture *frames, FILE *to);
void coco_free(coco_writer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(coco_writer, coco_free)

/* Any masks must have been made at the source's size. Refuses a frame that has an earlier one's id,
 * since the two would be scored as one image. */
gboolean coco_add(coco_writer *self, const fixture_frame *frame, const bg_detections *found,
                  GError **error);

void coco_finish(coco_writer *self);

#endif
