/* Recognition: from a configuration's arrays to a plan.
 *
 * The shapes and names give matches (matches.h). Each makes a plan (making.c), which a sample can
 * test (survey.h), and choose.c takes the one that holds. check.c tests a plan on later frames, and
 * advice.c looks for options under which a refused one would hold. */
#ifndef BOXGATE_KERNELS_READING_READING_H
#define BOXGATE_KERNELS_READING_READING_H

#include "kernels/reading/matches.h"

typedef struct {
    bg_codes codes;     /* of an array of integers */
    float unused_scale; /* that lies beside an array of floats; or 0 */
    bg_dtype dtype;     /* of the array */
    size_t frame_size;  /* its bytes for one frame */
    bool gathered;      /* no kernel can read it where it lies, so it is copied as fp32 hwc */
} bg_head_source;

/* How a plan's tensors lie in a frame's arrays. */
struct bg_reading {
    bg_match match;
    bg_head_source sources[BG_MAX_LEVELS][BG_ALL_HEADS];
    /* The description with a tensor for each of the recipe's heads, as bg_reading_apart() gives it.
     * The plan's own may have fewer, and other grids. */
    bg_level levels[BG_MAX_LEVELS];
    bg_level_extra extras[BG_MAX_LEVELS];
    bg_tensor prototype;

    bool own_priors;   /* the arrays gave the priors or the anchors */
    bool units_untold; /* of decoded boxes: no sample showed them, so they are the usual ones */
};

/* bg_plan_create() for an accepted configuration that has arrays. */
bg_status bg_recognise(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                       bg_error *error);

/* The plan of one match. Where its arrays have data, they tell the units and the input's size. */
bg_status bg_plan_of_match(const bg_kernel *kernel, const bg_config *config, const bg_match *match,
                           bg_plan **plan, bg_error *error);

/* The same for a configuration that says both. */
bg_status bg_plan_as_told(const bg_kernel *kernel, const bg_config *config, const bg_match *match,
                          bg_plan **plan, bg_error *error);

/* The plan that reads other arrays as `like` reads its own. They may have other names, layouts,
 * types and scales, but must be the same model's. */
bg_status bg_plan_alike(const bg_plan *like, bg_outputs outputs, bg_plan **plan, bg_error *error);

void bg_reading_free(bg_reading *reading);

/* The plan's description with each head as a tensor of its own, for frames that have `heads`. */
bg_config bg_reading_apart(const bg_plan *plan);

/* Where a head's scale and zero point are looked for. */
bg_codes_query bg_reading_codes_query(bg_outputs outputs, const bg_match *match, uint32_t level,
                                      bg_head head);

/* Fills in the reading's sources, and the types and layouts of the configuration's tensors. */
bg_status bg_reading_describe_tensors(bg_reading *reading, bg_config *config, bg_error *error);

/* Makes the tensors and views of a described configuration those of the arrays as they lie. */
void bg_reading_place(bg_reading *reading, bg_config *config);

BG_INLINE bool bg_is_gathered(const bg_plan *plan, const bg_plan_tensor *tensor) {
    return plan->reading && plan->reading->sources[tensor->level][tensor->head].gathered;
}

/* Finds the start of a tensor's frame in its array, which it checks. */
bg_status bg_reading_locate(const bg_plan *plan, const bg_plan_tensor *tensor,
                            const bg_frame *frame, const uint8_t **data, bg_error *error);

/* Writes a tensor that is gathered. It has been located. */
void bg_reading_gather(const bg_plan *plan, const bg_plan_tensor *tensor, const bg_frame *frame,
                       float *hwc);

/* Whether the array is one of the match's heads. */
bool bg_match_uses(const bg_match *match, uint32_t array);

/* Whether all its heads have data. */
bool bg_match_has_sample(const bg_match *match, bg_outputs outputs);

/* The outputs' own anchor boxes, if a described model has others. `*sides` is then from malloc(),
 * and otherwise NULL. */
bg_status bg_own_anchors(bg_outputs outputs, const bg_config *model, float **sides,
                         bg_error *error);

/* Gives `config` the input size of its arrays' companion, if it has none and they have one. */
bg_status bg_read_input_size(bg_config *config, bg_error *error);

/* bg_frame_read_geometry() from a list other than the frame's own, which holds `batch` frames.
 * `given` says whether the input's size and the resize were the user's. */
bg_status bg_read_geometry(const bg_plan *plan, const bg_config *given, bg_outputs outputs,
                           uint32_t batch, bg_frame *frame, bg_error *error);

#endif
