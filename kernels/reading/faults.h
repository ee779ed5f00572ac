/* Judging a survey: whether the values can be what the plan takes them for. A wrong reading would
 * pass the gate's own output check, so each fault is a refusal. */
#ifndef BOXGATE_KERNELS_READING_FAULTS_H
#define BOXGATE_KERNELS_READING_FAULTS_H

#include "kernels/fail.h"
#include "kernels/reading/survey.h"

/* What might mend a fault. advice.c tries it, before it is advised. */
typedef enum {
    BG_NO_REMEDY,   /* but for another recipe or layout, which is always tried */
    BG_TRY_NOTHING, /* no trial could tell the remedies apart */
    BG_TRY_NO_ACTIVATION,
    BG_TRY_ACTIVATIONS, /* and `number` classes, unless that is 0 */
    BG_TRY_CLASSES,     /* `number` of them */
    BG_TRY_BACKGROUND,  /* `number` is the bg_background */
    BG_TRY_INPUT_SIZE,
    BG_TRY_RECIPROCAL_VARIANCES,
    BG_TRY_ANCHORS_IN_STRIDES,
    BG_TRY_OTHER_BOXES,
} bg_remedy;

typedef struct {
    char cause[400];
    const char *help; /* what to do if no option mends it, as a sentence; or NULL */
    bg_remedy remedy;
    uint32_t number;
    bg_size_shown size;
} bg_fault;

/* A plan, and the configuration that it was made from. */
typedef struct {
    const bg_plan *plan;
    const bg_config *given;
} bg_subject;

/* Each of the next five returns whether it has found a fault. */

/* In the plan's scales; and in those, its variances and its anchors. */
bool bg_find_fault_in_scales(bg_subject subject, bg_fault *fault);
bool bg_find_fault_in_description(bg_subject subject, bg_fault *fault);
/* In what one frame shows. */
bool bg_find_fault_in_frame(bg_subject subject, const bg_frame *frame, const bg_survey *survey,
                            bg_fault *fault);
/* In what all frames show together. */
bool bg_find_fault_in_totals(bg_subject subject, const bg_totals *totals, bg_fault *fault);

/* In how one frame was saved. This takes the longest. */
bool bg_find_slip(bg_subject subject, const bg_frame *frame, const bg_survey *survey,
                  bg_fault *fault);

/* A transposed grid looks just like the other box order, which would give it mirrored boxes. */
#define BG_TRANSPOSE_OR_SWAP                                                                       \
    "If the arrays have their width before their height, transpose them. Change " BG_OPTION(       \
        "box-order") " only if the model itself has the other order."

/* Sets the fault's cause and remedy, and returns true. */
__attribute__((format(printf, 4, 5))) bool bg_fault_set(bg_fault *fault, bg_remedy remedy,
                                                        const char *help, const char *format, ...);

/* The name of the array, or the tensor, that holds a view. */
typedef struct {
    char text[80];
} bg_tensor_name;
bg_tensor_name bg_name_of_tensor(bg_subject subject, const bg_plan_tensor *tensor);

#endif
