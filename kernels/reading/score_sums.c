/* Rockchip's exports add the sum of each cell's class probabilities, clipped to 1, as an array of
 * one channel. It has the shape of objectness, of an angle and of a single class. */
#include "kernels/reading/matches.h"

/* What rounding to 8 bits may add or take: to a value, and to a sum for each of its terms. */
#define SLACK 0.02f
#define SLACK_A_CLASS 0.002f

typedef struct {
    bg_head_view view;
    bg_codes codes;
} head;

static bool read_codes(bg_outputs outputs, head *self) {
    const bg_array *array = &outputs.arrays[self->view.array];
    const bg_codes_query query = {
        .outputs = outputs, .source = array, .levels = 1, .channels = self->view.channels};
    return array->data && (!bg_array_holds_integers(array) ||
                           bg_codes_read(&self->codes, &query, array->dtype, NULL) == BG_OK);
}

static bool is_sum_in_every_cell(bg_outputs outputs, const head *sums, const head *classes) {
    float sum, scores[BG_MAX_CLASSES];
    for (size_t cell = 0; cell < bg_view_cells(&sums->view); cell++) {
        bg_view_read(&sums->view, outputs.arrays, &sums->codes, 0, cell, &sum);
        bg_view_read(&classes->view, outputs.arrays, &classes->codes, 0, cell, scores);

        float total = 0;
        for (size_t c = 0; c < classes->view.channels; c++) {
            if (!(scores[c] >= -SLACK && scores[c] <= sum + SLACK))
                return false;
            total += scores[c] + SLACK_A_CLASS;
        }
        if (sum > BG_MIN(total, 1) + SLACK)
            return false;
    }
    return true;
}

static bool sums_in_form(bg_outputs outputs, uint32_t array, bg_form form) {
    head sums = {0};
    bool found = false;
    const bool may_be_sum = bg_view_as(outputs, array, form, (bg_form_hints){0}, &sums.view) &&
                            sums.view.channels == 1 && sums.view.extent[BG_AXIS_Y] > 1 &&
                            sums.view.extent[BG_AXIS_X] > 1 && read_codes(outputs, &sums);

    /* With one class the two arrays are equal, and the sum is the later one. */
    for (uint32_t i = 0; may_be_sum && !found && i < outputs.count; i++) {
        head classes = {0};
        found = bg_view_as(outputs, i, form, (bg_form_hints){0}, &classes.view) &&
                bg_views_share_grid(&classes.view, &sums.view) &&
                classes.view.channels <= BG_MAX_CLASSES &&
                (classes.view.channels > 1 || i < array) && read_codes(outputs, &classes) &&
                is_sum_in_every_cell(outputs, &sums, &classes);
        bg_codes_clear(&classes.codes);
    }
    bg_codes_clear(&sums.codes);
    return found;
}

bool bg_array_sums_scores(bg_outputs outputs, uint32_t array) {
    return sums_in_form(outputs, array, BG_FORM_CHW) || sums_in_form(outputs, array, BG_FORM_HWC);
}
