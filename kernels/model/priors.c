#include "kernels/model/priors.h"

#include "kernels/fail.h"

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

    /* From here on in float32, step by step as TensorFlow does, to equal its priors to the bit. */
    float scale = (float)exact, root = sqrtf(ratios[a]), step = 1.0f / (float)grid;
    float centre_y = (float)y * step + 0.5f * step, centre_x = (float)x * step + 0.5f * step;
    float half_h = 0.5f * (scale / root), half_w = 0.5f * (scale * root);
    return (bg_corners){centre_y - half_h, centre_x - half_w, centre_y + half_h, centre_x + half_w};
}

bg_prior bg_tensorflow_prior(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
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

bg_prior bg_ssdlite_prior(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
    static const double scales[] = {0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 1};
    return paper_prior(scales[level], scales[level + 1], 1.0 / grid, y, x, a);
}

bg_prior bg_torchvision300_prior(uint32_t level, uint32_t grid, uint32_t y, uint32_t x,
                                 uint32_t a) {
    static const double sides[] = {21, 45, 99, 153, 207, 261, 315};
    static const double steps[] = {8, 16, 32, 64, 100, 300};
    (void)grid;
    return paper_prior(sides[level] / 300, sides[level + 1] / 300, steps[level] / 300, y, x, a);
}

bg_prior bg_nvidia300_prior(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a) {
    bg_prior prior = bg_torchvision300_prior(level, grid, y, x, a);
    return (bg_prior){bg_clip_unit(prior.y), bg_clip_unit(prior.x), prior.h, prior.w};
}

static bg_prior cell_prior(const bg_config *config, const bg_grid *grid, uint32_t y, uint32_t x,
                           const float *anchor_size) {
    const double cell_h = (double)grid->stride / config->input_height;
    const double cell_w = (double)grid->stride / config->input_width;
    const bool from_corner =
        config->coding == BG_CODING_CELL_OFFSETS || config->cell_offset == BG_CELL_CORNER;
    const double middle = from_corner ? 0 : 0.5;

    bg_prior prior = {(float)((y + middle) * cell_h), (float)((x + middle) * cell_w), (float)cell_h,
                      (float)cell_w};
    if (anchor_size) {
        prior.w = anchor_size[0] / (float)config->input_width;
        prior.h = anchor_size[1] / (float)config->input_height;
    }
    return prior;
}

void bg_priors_generate(const bg_config *config, bg_prior_rule *rule, const bg_grid *grids,
                        uint32_t grid_count, bg_prior *priors) {
    const float *sizes = config->anchor_sizes;
    for (uint32_t l = 0; l < grid_count; l++) {
        const bg_grid *grid = &grids[l];
        const uint32_t cells = grid->height * grid->width, per_cell = grid->anchors_per_cell;
        const bool by_shape = config->numbering == BG_NUMBER_BY_SHAPE;

        for (uint32_t i = 0; i < cells * per_cell; i++) {
            const uint32_t cell = by_shape ? i % cells : i / per_cell;
            const size_t a = by_shape ? i / cells : i % per_cell;
            const uint32_t y = cell / grid->width, x = cell % grid->width;
            *priors++ = rule ? rule(l, grid->width, y, x, (uint32_t)a)
                             : cell_prior(config, grid, y, x, sizes ? sizes + 2 * a : NULL);
        }
        if (sizes)
            sizes += 2 * (size_t)per_cell;
    }
}

static bg_prior converted(const bg_config *config, const float row[4]) {
    const bg_prior_format format = config->prior_format;
    const int x_first = format == BG_PRIORS_CXCYWH || format == BG_PRIORS_XYXY;
    bg_prior prior = {row[x_first], row[1 - x_first], row[2 + x_first], row[3 - x_first]};

    if (format == BG_PRIORS_YXYX || format == BG_PRIORS_XYXY) {
        prior.h -= prior.y;
        prior.w -= prior.x;
        prior.y += 0.5f * prior.h;
        prior.x += 0.5f * prior.w;
    }
    if (config->prior_units == BG_PIXELS) {
        const float height = (float)config->input_height, width = (float)config->input_width;
        prior = (bg_prior){prior.y / height, prior.x / width, prior.h / height, prior.w / width};
    }
    return prior;
}

bg_status bg_priors_convert(const bg_config *config, bg_prior *priors, bg_error *error) {
    static const char *const formats[] = {"(cy, cx, h, w)", "(cx, cy, w, h)",
                                          "(ymin, xmin, ymax, xmax)", "(xmin, ymin, xmax, ymax)"};
    if (config->prior_units == BG_PIXELS && config->input_width == 0)
        return BG_FAIL(error, BG_ERROR_INPUT_SIZE,
                       "the priors are in pixels, so give the model's input size");

    for (size_t i = 0; i < config->prior_count; i++) {
        const float *row = config->priors + 4 * i;
        const bg_prior prior = priors[i] = converted(config, row);
        if (!(isfinite(prior.y) && isfinite(prior.x) && isfinite(prior.h) && isfinite(prior.w)) ||
            prior.h < 0 || prior.w < 0)
            return BG_FAIL(error, BG_ERROR_ARGUMENT,
                           "prior %zu holds %g, %g, %g, %g; each is %s, finite and of no negative "
                           "size",
                           i, (double)row[0], (double)row[1], (double)row[2], (double)row[3],
                           formats[config->prior_format]);
    }
    return BG_OK;
}
