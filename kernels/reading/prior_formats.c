/* What the four numbers of a prior mean. prior_tables.c reads them. */
#include "kernels/reading/prior_tables.h"

#include "kernels/fail.h"

/* Fewer rows than this show no pattern. */
enum { LEAST_ROWS_TO_JUDGE = 8 };

static const char *const format_words[] = {"cycxhw", "cxcywh", "yxyx", "xyxy"};

typedef struct {
    double y, x, h, w;
} prior;

static bool is_corners(bg_prior_format format) {
    return format == BG_PRIORS_YXYX || format == BG_PRIORS_XYXY;
}

bool bg_priors_are_x_first(bg_prior_format format) {
    return format == BG_PRIORS_CXCYWH || format == BG_PRIORS_XYXY;
}

static bg_prior_format format_of(bool corners, bool x_first) {
    if (corners)
        return x_first ? BG_PRIORS_XYXY : BG_PRIORS_YXYX;
    return x_first ? BG_PRIORS_CXCYWH : BG_PRIORS_CYCXHW;
}

static prior prior_at(const float *rows, size_t index, bg_prior_format format) {
    const float *row = rows + 4 * index;
    const int y = bg_priors_are_x_first(format), x = !y;
    const prior read = {row[y], row[x], row[2 + y], row[2 + x]};
    if (!is_corners(format))
        return read;
    return (prior){(read.y + read.h) / 2, (read.x + read.w) / 2, read.h - read.y, read.w - read.x};
}

/* A corner's far side is always past its near one. A size is not always larger than its centre,
 * unless all sizes are 1, as in MediaPipe's tables. */
static bool looks_like_corners(const float *rows, size_t count, bool said_to_be) {
    size_t ordered = 0;
    bool one_size = true;
    for (const float *row = rows; row < rows + 4 * count; row += 4) {
        ordered += row[2] >= row[0] && row[3] >= row[1];
        one_size &= row[2] == rows[2] && row[3] == rows[3];
    }
    return ordered == count && (said_to_be || !one_size);
}

/* Priors are listed row by row, so x travels across the image many times while y goes down once. */
static bg_prior_format apparent_format(const float *rows, size_t count, bg_prior_format said) {
    const bool corners = looks_like_corners(rows, count, is_corners(said));
    const bg_prior_format format = format_of(corners, bg_priors_are_x_first(said));

    double down = 0, across = 0;
    for (size_t i = 1; i < count; i++) {
        const prior before = prior_at(rows, i - 1, format), here = prior_at(rows, i, format);
        down += fabs(here.y - before.y);
        across += fabs(here.x - before.x);
    }

    const bool swapped = across > 1e-3 * down && down > 2 * across;
    return swapped ? format_of(corners, !bg_priors_are_x_first(said)) : format;
}

/* By the median size, since single priors in fractions may lie far outside the image. */
static bool looks_like_pixels(const float *rows, size_t count, bg_prior_format format) {
    size_t large = 0;
    for (size_t i = 0; i < count; i++) {
        const prior row = prior_at(rows, i, format);
        large += BG_MAX(row.h, row.w) > 2;
    }
    return large > count / 2;
}

static bg_status check_format(const bg_config *config, bg_error *error) {
    const bg_prior_format said = config->prior_format;
    const bg_prior_format apparent = apparent_format(config->priors, config->prior_count, said);
    if (apparent == said || config->prior_count < LEAST_ROWS_TO_JUDGE)
        return BG_OK;

    return BG_FAIL(error, BG_ERROR_READING,
                   "the priors look like %s with %s first, not %s; give " BG_OPTION(
                       "prior-format %s") ", or " BG_AS_GIVEN,
                   is_corners(apparent) ? "corners" : "centres and sizes",
                   bg_priors_are_x_first(apparent) ? "x" : "y", format_words[said],
                   format_words[apparent]);
}

bg_status bg_prior_table_use(const bg_prior_table *table, bg_config *config, bg_error *error) {
    config->priors = table->rows;
    config->prior_count = table->count;
    if (config->variances[0] == 0)
        memcpy(config->variances, table->variances, sizeof config->variances);
    if (!table->states_format)
        return BG_OK;

    if (config->prior_format == BG_PRIORS_CYCXHW)
        config->prior_format = table->format;
    config->prior_format_is_known = config->prior_format == table->format;
    if (!config->prior_format_is_known && !config->as_given)
        return BG_FAIL(error, BG_ERROR_READING,
                       "the table says that its priors are %s; drop " BG_OPTION(
                           "prior-format") ", or give " BG_AS_GIVEN,
                       format_words[table->format]);
    return BG_OK;
}

bg_status bg_priors_settle(bg_config *config, bg_error *error) {
    const bg_status status =
        config->as_given || config->prior_format_is_known ? BG_OK : check_format(config, error);
    if (status != BG_OK || config->prior_units)
        return status;

    const bool pixels =
        looks_like_pixels(config->priors, config->prior_count, config->prior_format);
    config->prior_units = pixels && config->input_width ? BG_PIXELS : BG_FRACTIONS;
    if (pixels && !config->input_width && !config->as_given)
        return BG_FAIL(error, BG_ERROR_INPUT_SIZE,
                       "most of the priors are over twice the image's size, so they are in pixels; "
                       "give the model's " BG_OPTION("input-size WxH") ", or " BG_AS_GIVEN);
    return BG_OK;
}

static bool equal_as(const bg_prior_table *table, bg_prior_format format, const bg_config *model) {
    const bool pixels = looks_like_pixels(table->rows, table->count, format);
    const double height = pixels ? model->input_height : 1, width = pixels ? model->input_width : 1;

    /* A third of a pixel in 300: more than float16 or four printed decimals lose. */
    const double tolerance = 1e-3 + table->step / width;
    for (size_t i = 0; i < table->count; i++) {
        const prior own = prior_at(table->rows, i, format);
        const prior usual = prior_at(model->priors, i, BG_PRIORS_CYCXHW);
        if (!(fabs(own.y / height - usual.y) <= tolerance &&
              fabs(own.x / width - usual.x) <= tolerance &&
              fabs(own.h / height - usual.h) <= tolerance &&
              fabs(own.w / width - usual.w) <= tolerance))
            return false;
    }
    return true;
}

bool bg_prior_table_equals(const bg_prior_table *table, const bg_config *model) {
    for (bg_prior_format format = BG_PRIORS_CYCXHW; format <= BG_PRIORS_XYXY; format++)
        if (table->count == model->prior_count && equal_as(table, format, model))
            return true;
    return false;
}
