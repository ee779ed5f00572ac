/* What only a sample's values can tell: the units of decoded boxes, and the size of the input
 * where levels are joined. */
#include "kernels/reading/reading.h"
#include "kernels/reading/survey.h"

/* Some size, of those at which the usual three levels have the match's anchors. */
static bool guess_size(const bg_match *match, bg_config *config) {
    enum { CELLS_A_BLOCK = 1 + 4 + 16, BLOCK_SIDE = 32 };
    const size_t anchors = match->views[0][BG_CONF].extent[BG_AXIS_X];
    const size_t per_block = (size_t)CELLS_A_BLOCK * match->recipe->anchors_per_cell[0];
    const size_t blocks = anchors / per_block;
    if (anchors % per_block != 0 || anchors > BG_MAX_ANCHORS)
        return false;

    size_t rows = (size_t)sqrt((double)blocks);
    while (blocks % rows != 0)
        rows--;
    config->input_width = (uint32_t)(blocks / rows * BLOCK_SIDE);
    config->input_height = (uint32_t)(rows * BLOCK_SIDE);
    return bg_is_image_size(config->input_width, config->input_height);
}

typedef struct {
    bg_units units;
    bg_size_shown size;
} telling;

/* Frames of zeros do not tell, and some pictures are too plain to. */
static telling ask_sample(const bg_plan *plan, const bg_config *config) {
    telling told = {0};
    bg_frame frame = {.arrays = config->arrays};
    for (; frame.batch_index < BG_MIN(plan->info.batch, BG_SAMPLE_FRAMES); frame.batch_index++) {
        bg_opened_frame opened;
        if (bg_frame_open(plan, &frame, (bg_workspace){0}, &opened, NULL) != BG_OK)
            break;
        if (!told.units)
            told.units = bg_units_shown(plan, &opened.input);
        if (told.size.width == 0)
            told.size = bg_input_size_shown(plan, &opened.input);
        bg_frame_close(&opened);
    }
    return told;
}

/* Leaves `told` as it is where the sample does not tell. */
static void learn_from_sample(const bg_match *match, bg_config *told) {
    bg_config trial = *told;
    bg_plan *plan = NULL;
    const bool may_learn_size = told->input_width == 0 && !told->as_given;
    bg_status status = bg_plan_as_told(&bg_kernel_reference, &trial, match, &plan, NULL);
    if (status == BG_ERROR_INPUT_SIZE && may_learn_size && guess_size(match, &trial))
        status = bg_plan_as_told(&bg_kernel_reference, &trial, match, &plan, NULL);
    if (status != BG_OK)
        return;

    const telling sample = ask_sample(plan, told);
    if (!told->box_units)
        told->box_units = sample.units;
    if (may_learn_size) {
        told->input_width = sample.size.width;
        told->input_height = sample.size.height;
    }
    bg_plan_destroy(plan);
}

bg_status bg_plan_of_match(const bg_kernel *kernel, const bg_config *config, const bg_match *match,
                           bg_plan **plan, bg_error *error) {
    bg_config told = *config;
    if (match->recipe && !match->recipe->fixed_grids &&
        bg_form_is_joined(match->views[0][BG_CONF].form) &&
        bg_match_has_sample(match, bg_outputs_of(config)))
        learn_from_sample(match, &told);

    const bg_status status = bg_plan_as_told(kernel, &told, match, plan, error);
    if (status == BG_OK)
        (*plan)->reading->units_untold = bg_is_decoded((*plan)->config.coding) && !told.box_units;
    return status;
}
