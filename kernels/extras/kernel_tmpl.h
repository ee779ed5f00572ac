/* The fast steps, written once. Each instruction set includes this after its primitives. */
#ifndef BOXGATE_KERNELS_EXTRAS_KERNEL_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_KERNEL_TMPL_H

#include "kernels/extras/keypoints/points_tmpl.h"
#include "kernels/extras/masks/pixels_tmpl.h"
#include "kernels/extras/rotated/turn_tmpl.h"

#define EXTRAS_KERNEL                                                                              \
    { find_keypoints, turn, bg_meet_rivals_nearby, draw_mask }

#endif
