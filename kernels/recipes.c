#include "kernels/recipes.h"

#include "kernels/fail.h"
#include "kernels/numeric.h"

#include <stdbool.h>
#include <stdio.h>

typedef bg_prior prior_rule(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a);

static double tensorflow_scale(uint32_t level) {
    const double lowest = 0.2f, highest = 0.95f;
    return level == 6 ? 1 : lowest + (highest - lowest) * level / 5;
}

bg_corners bg_tensorflow_corners(uint32_t level, uint32_t grid, uint32_t y, uint32_t x,
                                 uint32_t a) {
    static const float ratios[] = {1, 2, 0.5f, 3, 0.3333f, 1};
    double exact = tensorflow_scale(level);
    if (level == 0 && a == 0)
        exact = 0.1;
    if (a == 5)
        exact = sqrt(exact * tensorflow_scale(level + 1));
    float scale = (float)exact, root = sqrtf(ratios[a]), step = 1.0f / (float)grid;
    float centre_y = (float)y * step + 0.5f * step, centre_x = (float)x * step + 0.5f * step;
    float half_h = 0.5f * (scale / root), half_w = 0.5f * (scale * root);
    return (bg_corners){centre_y - half_h, centre_x - half_w, centre_y + half_h, centre_x + half_w};
}

static bg_prior tensorflow(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
    bg_corners c = bg_tensorflow_corners(level, grid, y, x, a);
    float h = c.ymax - c.ymin, w = c.xmax - c.xmin;
    return (bg_prior){c.ymin + 0.5f * h, c.xmin + 0.5f * w, h, w};
}

/* The shapes of the SSD paper, between this level's scale and the next one's. */
static bg_prior paper_prior(double scale, double next, double step, uint32_t y, uint32_t x,
                            uint32_t a) {
    static const double ratios[] = {1, 1, 2, 1.0 / 2, 3, 1.0 / 3};
    double side = a == 1 ? sqrt(scale * next) : scale, root = sqrt(ratios[a]);
    return (bg_prior){(float)((y + 0.5) * step), (float)((x + 0.5) * step),
                      bg_clip_unit((float)(side / root)), bg_clip_unit((float)(side * root))};
}

static bg_prior ssdlite(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
    static const double scales[] = {0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1};
    return paper_prior(scales[level], scales[level + 1], 1.0 / grid, y, x, a);
}

static bg_prior torchvision300(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
    static const double sides[] = {21, 45, 99, 153, 207, 261, 315};
    static const double steps[] = {8, 16, 32, 64, 100, 300};
    (void)grid;
    return paper_prior(sides[level] / 300, sides[level + 1] / 300, steps[level] / 300, y, x, a);
}

static bg_prior nvidia300(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
    bg_prior prior = torchvision300(level, grid, y, x, a);
    return (bg_prior){bg_clip_unit(prior.y), bg_clip_unit(prior.x), prior.h, prior.w};
}

typedef struct {
    bg_recipe recipe;
    prior_rule *prior;
} recipe_entry;

/* clang-format off */
static const recipe_entry entries[] = {
    {{"ssd-mobile-300-v1",     300, 91, 6, {19, 10, 5, 3, 2, 1},  {3, 6, 6, 6, 6, 6},
      BG_SIGMOID, BG_ANCHOR_MAJOR, BG_YXHW}, tensorflow},
    {{"ssd-mobile-320-v1",     320, 91, 6, {20, 10, 5, 3, 2, 1},  {3, 6, 6, 6, 6, 6},
      BG_SIGMOID, BG_ANCHOR_MAJOR, BG_YXHW}, tensorflow},
    {{"ssdlite-mobile-320-v1", 320, 91, 6, {20, 10, 5, 3, 2, 1},  {6, 6, 6, 6, 6, 6},
      BG_SOFTMAX, BG_ANCHOR_MAJOR, BG_XYWH}, ssdlite},
    {{"ssd300-v1",             300, 81, 6, {38, 19, 10, 5, 3, 1}, {4, 6, 6, 6, 4, 4},
      BG_SOFTMAX, BG_ANCHOR_MINOR, BG_XYWH}, nvidia300},
    {{"ssd300-torchvision-v1", 300, 81, 6, {38, 19, 10, 5, 3, 1}, {4, 6, 6, 6, 4, 4},
      BG_SOFTMAX, BG_ANCHOR_MAJOR, BG_XYWH}, torchvision300},
};
/* clang-format on */

const bg_recipe *bg_recipe_at(size_t index) {
    return index < sizeof entries / sizeof *entries ? &entries[index].recipe : NULL;
}

uint32_t bg_recipe_anchors(const bg_recipe *recipe) {
    uint32_t anchors = 0;
    for (uint32_t l = 0; l < recipe->level_count; l++)
        anchors += recipe->grids[l] * recipe->grids[l] * recipe->anchors_per_cell[l];
    return anchors;
}

void bg_recipe_priors(const bg_recipe *recipe, bg_prior *priors) {
    prior_rule *rule = ((const recipe_entry *)recipe)->prior;
    for (uint32_t l = 0; l < recipe->level_count; l++) {
        uint32_t grid = recipe->grids[l];
        for (uint32_t cell = 0; cell < grid * grid; cell++)
            for (uint32_t a = 0; a < recipe->anchors_per_cell[l]; a++)
                *priors++ = rule(l, grid, cell / grid, cell % grid, a);
    }
}

static bool fits(const bg_recipe *recipe, const bg_config *config) {
    const bg_tensor *joined = &config->levels[0].loc;
    if (config->level_count == 1 && joined->height == 1 && joined->channels == 4)
        return joined->width == bg_recipe_anchors(recipe);
    bool same = config->level_count == recipe->level_count;
    for (uint32_t l = 0; same && l < recipe->level_count; l++) {
        const bg_tensor *loc = &config->levels[l].loc;
        same = loc->height == recipe->grids[l] && loc->width == recipe->grids[l] &&
               loc->channels == 4 * recipe->anchors_per_cell[l];
    }
    return same;
}

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static bg_status refuse_shapes(const bg_config *config, bg_error *error) {
    char seen[384] = "", known[512] = "";
    for (uint32_t l = 0; l < config->level_count; l++) {
        const bg_tensor *loc = &config->levels[l].loc;
        APPEND(seen, " %ux%ux%u", loc->height, loc->width, loc->channels / 4);
    }
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++) {
        APPEND(known, "\n  %s (%u anchors):", recipe->name, bg_recipe_anchors(recipe));
        for (uint32_t l = 0; l < recipe->level_count; l++)
            APPEND(known, " %ux%ux%u", recipe->grids[l], recipe->grids[l],
                   recipe->anchors_per_cell[l]);
    }
    return BG_FAIL(error, BG_ERROR_SHAPE,
                   "the levels (rows x columns x anchors a cell:%s) fit no recipe%s%.40s. Give "
                   "custom priors, or the heads of one of these:%s",
                   seen, config->recipe ? " named " : "", config->recipe ? config->recipe : "",
                   known);
}

bg_status bg_recipe_select(const bg_config *config, const bg_recipe **recipe, bg_error *error) {
    *recipe = NULL;
    const bg_recipe *other;
    for (size_t i = 0; (other = bg_recipe_at(i)); i++) {
        if (!fits(other, config) || (config->recipe && strcmp(config->recipe, other->name) != 0))
            continue;
        if (*recipe)
            return BG_FAIL(
                error, BG_ERROR_SHAPE,
                "the shapes fit both %s and %s, which read them differently: name the recipe",
                (*recipe)->name, other->name);
        *recipe = other;
    }
    return *recipe ? BG_OK : refuse_shapes(config, error);
}
