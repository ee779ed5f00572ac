#include "kernels/reading/codes.h"

#include "kernels/fail.h"

#include <stdlib.h>

/* A scale or a zero point, as it was given. */
typedef struct {
    bg_array values; /* without data if there is none */
    bool per_channel;
    size_t index; /* of the one value, unless it is per channel */
} parameter;

static const bg_array *find_joined(bg_outputs outputs, const char *prefix, const char *suffix) {
    const size_t length = strlen(prefix);
    for (uint32_t i = outputs.count; length > 0 && i-- > 0;) {
        const char *name = bg_array_name(&outputs.arrays[i]);
        if (strncmp(name, prefix, length) == 0 && strcmp(name + length, suffix) == 0)
            return &outputs.arrays[i];
    }
    return NULL;
}

static const bg_array *find(const bg_codes_query *query, const char *suffix) {
    const char *const prefixes[] = {bg_array_name(query->source), query->kinds[0], query->kinds[1]};
    const bg_array *best = NULL;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes && prefixes[i]; i++) {
        const bg_array *found = find_joined(query->outputs, prefixes[i], suffix);
        if (found && (!best || found->priority > best->priority))
            best = found;
    }
    return best;
}

const bg_array *bg_codes_find_scale(const bg_codes_query *query) {
    return find(query, "_scale");
}

static bg_status read_companion(parameter *self, const bg_codes_query *query, const char *suffix,
                                bg_error *error) {
    const bg_array *found = find(query, suffix);
    *self = (parameter){0};
    if (!found)
        return BG_OK;

    /* Where there are as many channels as levels, an array's own list is by channel. */
    const size_t count = bg_array_count(found);
    const bool own = found == find_joined(query->outputs, bg_array_name(query->source), suffix);
    self->values = *found;
    self->per_channel = count > 1 && count == query->channels && (own || count != query->levels);
    self->index = count == 1 ? 0 : query->level;
    if (!self->per_channel && count != 1 && (count != query->levels || self->index >= count))
        return BG_FAIL(
            error, BG_ERROR_ARGUMENT,
            "'%.80s' has %zu values; give one, one for each of the %u levels, or one for "
            "each of the %zu channels of '%s'",
            found->name, count, query->levels, query->channels,
            bg_outputs_label(query->outputs, query->source).text);
    return bg_array_need_data(found, error);
}

static bg_status read_own(parameter *scale, parameter *zero_point, const bg_codes_query *query,
                          bg_error *error) {
    static const int32_t zero = 0;
    const bg_array *source = query->source;
    const bool per_channel = source->scale_count > 1;
    if (per_channel && source->scale_count != query->channels)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%s' has %u scales for %zu channels",
                       bg_outputs_label(query->outputs, source).text, source->scale_count,
                       query->channels);

    *scale = (parameter){{.data = source->scales, .dtype = BG_FP32}, per_channel, 0};
    *zero_point =
        (parameter){{.data = source->zero_points ? source->zero_points : &zero, .dtype = BG_INT32},
                    per_channel && source->zero_points,
                    0};
    return BG_OK;
}

static double value_of(const parameter *self, size_t channel) {
    if (!self->values.data)
        return NAN;
    return bg_array_value(&self->values, self->per_channel ? channel : self->index);
}

static bg_status check_pair(const bg_codes_query *query, bg_dtype dtype, double scale,
                            double zero_point, bg_error *error) {
    const bg_label name = bg_outputs_label(query->outputs, query->source);
    const char *key = query->kinds[0] ? query->kinds[0] : name.text;
    if (!(scale >= 1e-30 && scale <= 1e30))
        return BG_FAIL(
            error, BG_ERROR_ARGUMENT,
            "'%s' needs a positive scale to be read as integers; give %s_scale beside it",
            name.text, key);

    const bool is_unsigned =
        dtype == BG_UINT8 || dtype == BG_UINT16 || dtype == BG_UINT32 || dtype == BG_UINT64;
    const double codes = exp2(8.0 * (double)BG_MIN(bg_dtype_size(dtype), sizeof(int32_t)));
    const double lowest = is_unsigned ? 0 : -codes / 2;
    const double highest = BG_MIN(lowest + codes - 1, INT32_MAX);
    if (!(zero_point >= lowest && zero_point <= highest && zero_point == floor(zero_point)))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "'%s' needs a zero point from %.0f to %.0f, even if it is 0; give "
                       "%s_zero_point beside it",
                       name.text, lowest, highest, key);
    return BG_OK;
}

static bg_status read_parameters(parameter *scale, parameter *zero_point,
                                 const bg_codes_query *query, bg_error *error) {
    if (query->source->scale_count > 0)
        return read_own(scale, zero_point, query, error);
    const bg_status status = read_companion(scale, query, "_scale", error);
    return status == BG_OK ? read_companion(zero_point, query, "_zero_point", error) : status;
}

bg_status bg_codes_read(bg_codes *codes, const bg_codes_query *query, bg_dtype dtype,
                        bg_error *error) {
    parameter scale, zero_point;
    bg_status status = read_parameters(&scale, &zero_point, query, error);
    if (status != BG_OK)
        return status;

    const size_t count = scale.per_channel || zero_point.per_channel ? query->channels : 1;
    codes->scales = calloc(count, sizeof *codes->scales);
    codes->zero_points = calloc(count, sizeof *codes->zero_points);
    if (!codes->scales || !codes->zero_points)
        return bg_out_of_memory(error);

    bool uniform = true;
    for (size_t c = 0; c < count; c++) {
        status = check_pair(query, dtype, value_of(&scale, c), value_of(&zero_point, c), error);
        if (status != BG_OK)
            return status;
        codes->scales[c] = (float)value_of(&scale, c);
        codes->zero_points[c] = (int32_t)value_of(&zero_point, c);
        uniform &=
            codes->scales[c] == codes->scales[0] && codes->zero_points[c] == codes->zero_points[0];
    }

    codes->count = uniform ? 1 : count;
    return BG_OK;
}

void bg_codes_clear(bg_codes *codes) {
    free(codes->scales);
    free(codes->zero_points);
    *codes = (bg_codes){0};
}

void bg_codes_apply(const bg_codes *codes, size_t first_channel, size_t count, float *values) {
    if (codes->count == 1) {
        const float zero_point = (float)codes->zero_points[0], scale = codes->scales[0];
        for (size_t i = 0; i < count; i++)
            values[i] = (values[i] - zero_point) * scale;
        return;
    }

    for (size_t i = 0, c = first_channel; codes->count > 0 && i < count; i++, c++)
        values[i] = (values[i] - (float)codes->zero_points[c]) * codes->scales[c];
}
