#ifndef BOXGATE_KERNELS_READING_CHECK_H
#define BOXGATE_KERNELS_READING_CHECK_H

#include <boxgate/reading.h>

/* bg_check_add() for a frame of another plan, which bg_plan_alike() has made of the check's own. */
bg_status bg_check_add_as(bg_check *check, const bg_plan *plan, const bg_frame *frame,
                          bg_workspace workspace, bg_error *error);

#endif
