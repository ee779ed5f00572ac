/* Options as the decoder's configuration. */
#include "options/table.h"

#include <stdlib.h>
#include <string.h>

/* The value of a library enum whose first stands for the recipe's choice; no choice is -1. */
static int choice_or_recipe(const options *self, option_id id) {
    return options_choice(self, id) + 1;
}

static void configure_rules(const options *self, bg_config *config) {
    config->score_threshold = (float)options_real(self, OPT_SCORE_THRESHOLD);
    config->iou_threshold = (float)options_real(self, OPT_IOU_THRESHOLD);
    config->top_k = (uint32_t)options_integer(self, OPT_TOP_K);
    config->pre_nms_top_k = (uint32_t)options_integer(self, OPT_PRE_NMS_TOP_K);
    config->classes = (uint32_t)options_integer(self, OPT_CLASSES);
    config->selection = choice_or_recipe(self, OPT_SELECTION);
    config->nms = choice_or_recipe(self, OPT_NMS);
    config->clip = choice_or_recipe(self, OPT_CLIP);
}

static void configure_variances(const options *self, bg_config *config) {
    double variances[4] = {0};
    unsigned count = options_numbers(self, OPT_VARIANCES, variances);
    for (unsigned k = 0; k < 4; k++)
        config->variances[k] = (float)variances[count == 2 ? k / 2 : k];
}

typedef struct anchor_list {
    struct anchor_list *next;
    char *text;
    float sides[];
} anchor_list;

/* A configuration is copied freely and owns nothing. So each list of anchors is kept, like an
 * interned string, until the process ends. NULL if out of memory, which the plan then refuses. */
static const float *interned_anchors(const options *self, unsigned count) {
    static anchor_list *lists;
    for (const anchor_list *list = lists; list; list = list->next)
        if (strcmp(list->text, self->given[OPT_ANCHORS]) == 0)
            return list->sides;

    anchor_list *list = malloc(sizeof *list + count * sizeof *list->sides);
    double *sides = calloc(count, sizeof *sides);
    char *text = strdup(self->given[OPT_ANCHORS]);
    if (!list || !sides || !text) {
        free(list);
        free(sides);
        free(text);
        return NULL;
    }

    *list = (anchor_list){.next = lists, .text = text};
    options_list(self, OPT_ANCHORS, sides, count);
    for (unsigned i = 0; i < count; i++)
        list->sides[i] = (float)sides[i];
    free(sides);
    lists = list;
    return list->sides;
}

static void configure_anchors(const options *self, bg_config *config) {
    const unsigned sides = options_list(self, OPT_ANCHORS, NULL, 0);
    config->anchor_size_count = sides / 2;
    config->anchor_sizes = sides ? interned_anchors(self, sides) : NULL;
}

static void configure_extras(const options *self, bg_config *config) {
    double points[4] = {0};
    options_numbers(self, OPT_KEYPOINTS, points);
    config->extra_values = (uint32_t)(points[0] * points[1]);
    config->point_values = (uint32_t)points[1];
    config->angle_coding = choice_or_recipe(self, OPT_ANGLE);
}

/* An offset that is neither of the two gets no value of the enum, which the plan then refuses. */
static bg_cell_point cell_point(const options *self) {
    const double offset = options_real(self, OPT_CELL_OFFSET);
    if (!self->given[OPT_CELL_OFFSET])
        return BG_RECIPE_CELL_OFFSET;
    return offset == 0 ? BG_CELL_CORNER : offset == 0.5 ? BG_CELL_CENTRE : BG_CELL_CENTRE + 1;
}

void options_configure(const options *self, bg_config *config) {
    config->recipe = options_text(self, OPT_RECIPE);
    config->kernel = options_text(self, OPT_KERNEL);
    configure_rules(self, config);

    config->activation = choice_or_recipe(self, OPT_ACTIVATION);
    config->background = choice_or_recipe(self, OPT_BACKGROUND);
    config->channel_order = choice_or_recipe(self, OPT_CHANNEL_ORDER);
    config->box_order = choice_or_recipe(self, OPT_BOX_ORDER);
    config->prior_format =
        self->given[OPT_PRIOR_FORMAT] ? options_choice(self, OPT_PRIOR_FORMAT) : BG_PRIORS_CYCXHW;
    config->bins = (uint32_t)options_integer(self, OPT_BINS);
    config->cell_offset = cell_point(self);
    config->scale_xy = (float)options_real(self, OPT_SCALE_XY);
    config->loc_names = options_text(self, OPT_LOC);
    config->conf_names = options_text(self, OPT_CONF);
    config->as_given = options_flag(self, OPT_AS_GIVEN);
    configure_variances(self, config);
    configure_anchors(self, config);
    configure_extras(self, config);

    double input[4] = {0};
    options_numbers(self, OPT_INPUT_SIZE, input);
    config->input_width = (uint32_t)input[0];
    config->input_height = (uint32_t)input[1];
    config->resize = choice_or_recipe(self, OPT_RESIZE);
}
