/* How far two decoders roughly agree, and the usual reasons why they do not. */
#ifndef BOXGATE_CHECK_AGREEMENT_H
#define BOXGATE_CHECK_AGREEMENT_H

#include "check/detections.h"

typedef struct {
    /* Boxes compared: in each frame, those of whichever decoder has more. */
    guint boxes;
    /* Of those, how many the other decoder has too, in about the same place and with about the same
     * score, once a constant shift of the class ids is allowed for. */
    guint agreeing;
    /* What would explain most of the difference, such as "x and y are swapped"; or NULL. */
    char *pattern;
} agreement;

void agreement_clear(agreement *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(agreement, agreement_clear)

/* `found` and `right` have a bg_detections for each of the frames. */
agreement agreement_of(const fixture *frames, const GPtrArray *found, const GPtrArray *right);

/* Whether at least half agree. Under that, the two are not decoding the same thing. */
gboolean agreement_is_plausible(const agreement *self);

/* "57 of 60 boxes (95%) agree with boxgate's own; every class is one lower". */
char *agreement_describe(const agreement *self);

/* Intersection over union; 0 if either box is empty. */
double box_overlap(bg_box a, bg_box b);

#endif
