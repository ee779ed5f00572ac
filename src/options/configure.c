/* Options as the decoder's configuration. */
#include "options/options.h"

void options_configure(const options *self, bg_config *config) {
    config->recipe = options_text(self, OPT_RECIPE);
    config->kernel = options_text(self, OPT_KERNEL);
    config->score_threshold = (float)options_real(self, OPT_SCORE_THRESHOLD);
    config->iou_threshold = (float)options_real(self, OPT_IOU_THRESHOLD);
    config->top_k = (uint32_t)options_integer(self, OPT_TOP_K);
    config->classes = (uint32_t)options_integer(self, OPT_CLASSES);
    config->selection = options_choice(self, OPT_SELECTION);
    config->nms = options_choice(self, OPT_NMS);
    config->clip = options_choice(self, OPT_CLIP);
    /* No choice is -1, which lands on the enums' "as the recipe says". */
    config->activation = options_choice(self, OPT_ACTIVATION) + 1;
    config->channel_order = options_choice(self, OPT_CHANNEL_ORDER) + 1;
    config->box_order = options_choice(self, OPT_BOX_ORDER) + 1;
    double variances[4] = {0};
    guint count = options_numbers(self, OPT_VARIANCES, variances);
    for (guint k = 0; k < 4; k++)
        config->variances[k] = (float)variances[count == 2 ? k / 2 : k];
}
