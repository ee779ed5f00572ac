/* A reading is how a plan understands a model's outputs. These calls take a frame's geometry from
 * its arrays, test the reading against the data, and put it in words. docs/your-model.md says
 * what the test can and cannot see.
 *
 * Some arrays are companions, known by their names, and no outputs:
 *   NAME_scale, NAME_zero_point              the quantisation of NAME, or of every loc, conf, ...
 *   anchors, anchor_grid, priors             the model's own, in place of its recipe's
 *   image_size, input_size, resize_factor, pad   how the image became the model's input
 * A plan reads the first two kinds and input_size when it is made, so they must have data then. */
#ifndef BOXGATE_READING_H
#define BOXGATE_READING_H

#include <boxgate/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the array is a companion. */
BG_API bool bg_array_is_companion(const bg_array *array);

/* Whether a plan that was made from arrays can decode these. They have the same names, shapes,
 * types and quantisation, in the same order, and the same values in the companions that the plan
 * has read. If not, make another plan. */
BG_API bool bg_plan_fits(const bg_plan *plan, const bg_array *arrays, uint32_t count);

/* Sets the frame's image size and transform from the companions among `frame->arrays`. A size that
 * the frame already has wins, and so does a `resize` in the configuration. Where nothing tells the
 * size, it is the model's input's. */
BG_API bg_status bg_frame_read_geometry(const bg_plan *plan, bg_frame *frame, bg_error *error);

/* Tests the plan's reading against one frame, and gives BG_ERROR_READING if it does not hold. The
 * message then names the cause, and each further line has options that were tried and do hold.
 * BG_OK also comes from a frame that shows nothing; a bg_check tells the two apart. It allocates
 * and takes some milliseconds, so keep it out of any timed path. */
BG_API bg_status bg_frame_check(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                                bg_error *error);

/* What some frames have shown of a reading. */
typedef struct {
    bool shown;       /* there were enough objects to test it, and it holds */
    uint32_t anchors; /* that took part */
    float spread;     /* how far neighbouring cells disagree; a wrong reading has about 1 or more */
    uint32_t reserved[8];
} bg_evidence;

/* bg_frame_check() over many frames, in constant memory. One thread uses it at a time, and the plan
 * must outlive it. */
typedef struct bg_check bg_check;

BG_API bg_status bg_check_create(const bg_plan *plan, bg_check **check, bg_error *error);
BG_API void bg_check_destroy(bg_check *check);
/* Takes in a frame, which is not needed afterwards. Refuses what that frame alone proves wrong. */
BG_API bg_status bg_check_add(bg_check *check, const bg_frame *frame, bg_workspace workspace,
                              bg_error *error);
/* Judges all the frames so far. `evidence`, which may be NULL, is filled in on a refusal too. */
BG_API bg_status bg_check_judge(const bg_check *check, bg_evidence *evidence, bg_error *error);

/* Writes one line, such as "Read as yolov8: 80 classes, no background, sigmoid, letterbox to
 * 640x640", cut to `size` bytes. It names the heads that are unused. With a `frame` it tells that
 * frame's own resize, and with `evidence` whether the reading is untested. Both may be NULL. */
BG_API void bg_reading_describe(const bg_plan *plan, const bg_frame *frame,
                                const bg_evidence *evidence, char *text, size_t size);

#ifdef __cplusplus
}
#endif
#endif
