#include "kernels/reading/outputs.h"

#include "kernels/fail.h"

#include <stdio.h>

/* No product of an array's extents is more, so none overflows when it counts bytes. */
#define MOST_ELEMENTS (SIZE_MAX / 16)

static bg_status check_array(bg_outputs outputs, const bg_array *array, bg_error *error) {
    const bg_label label = bg_outputs_label(outputs, array);
    if (bg_dtype_size(array->dtype) == 0 || array->axes > BG_MAX_AXES)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%s' has an unknown dtype, or over %d axes",
                       label.text, BG_MAX_AXES);
    if (array->scale_count > 0 && !array->scales)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%s' has a scale_count and no scales",
                       label.text);

    size_t bound = 1;
    for (uint32_t axis = 0; axis < array->axes; axis++)
        if (__builtin_mul_overflow(bound, BG_MAX(array->shape[axis], 1), &bound) ||
            bound > MOST_ELEMENTS)
            return BG_FAIL(error, BG_ERROR_LIMIT, "'%s' is past the limit of 256 MiB a frame",
                           label.text);

    if (array->data && array->size < bg_array_bytes(array))
        return BG_FAIL(error, BG_ERROR_BUFFER,
                       "'%s' has a size of %zu bytes, but its shape needs %zu", label.text,
                       array->size, bg_array_bytes(array));
    return BG_OK;
}

bg_status bg_outputs_check(bg_outputs outputs, bg_error *error) {
    bg_status status = BG_OK;
    for (uint32_t i = 0; status == BG_OK && i < outputs.count; i++)
        status = check_array(outputs, &outputs.arrays[i], error);
    return status;
}

const bg_array *bg_outputs_find(bg_outputs outputs, const char *name) {
    for (uint32_t i = outputs.count; *name && i-- > 0;)
        if (strcmp(bg_array_name(&outputs.arrays[i]), name) == 0)
            return &outputs.arrays[i];
    return NULL;
}

bg_label bg_outputs_label(bg_outputs outputs, const bg_array *array) {
    bg_label label;
    if (*bg_array_name(array))
        snprintf(label.text, sizeof label.text, "%s", array->name);
    else
        snprintf(label.text, sizeof label.text, "output %td", array - outputs.arrays);
    return label;
}

void bg_outputs_describe(bg_outputs outputs, const bg_array *array, char *text, size_t size) {
    bg_append(text, size, "%s (", bg_outputs_label(outputs, array).text);
    for (uint32_t axis = 0; axis < array->axes; axis++)
        bg_append(text, size, "%s%zu", axis ? ", " : "", array->shape[axis]);
    bg_append(text, size, ")");
}

size_t bg_array_count(const bg_array *array) {
    return array->axes > 0 ? array->shape[0] * bg_array_stride(array, 0) : 1;
}

size_t bg_array_bytes(const bg_array *array) {
    return bg_array_count(array) * bg_dtype_size(array->dtype);
}

size_t bg_array_stride(const bg_array *array, uint32_t axis) {
    size_t stride = 1;
    while (++axis < array->axes)
        stride *= array->shape[axis];
    return stride;
}

bool bg_array_holds_integers(const bg_array *array) {
    const bg_dtype dtype = array->dtype;
    return dtype != BG_BF16 && dtype != BG_FP16 && dtype != BG_FP32 && dtype != BG_FP64;
}

BG_INLINE double value_at(const uint8_t *at, bg_dtype dtype) {
#define VALUE_AS(type)                                                                             \
    ({                                                                                             \
        type value;                                                                                \
        memcpy(&value, at, sizeof value);                                                          \
        value;                                                                                     \
    })
    switch (dtype) {
    case BG_INT8:
        return (int8_t)*at;
    case BG_UINT8:
        return *at;
    case BG_BF16:
        return bg_float(bg_element_bits(BG_B16, at));
    case BG_FP16:
        return bg_float(bg_element_bits(BG_F16, at));
    case BG_FP32:
        return VALUE_AS(float);
    case BG_INT16:
        return VALUE_AS(int16_t);
    case BG_UINT16:
        return VALUE_AS(uint16_t);
    case BG_INT32:
        return VALUE_AS(int32_t);
    case BG_UINT32:
        return VALUE_AS(uint32_t);
    case BG_INT64:
        return (double)VALUE_AS(int64_t);
    case BG_UINT64:
        return (double)VALUE_AS(uint64_t);
    default:
        return VALUE_AS(double);
    }
#undef VALUE_AS
}

double bg_array_value(const bg_array *array, size_t index) {
    return value_at((const uint8_t *)array->data + index * bg_dtype_size(array->dtype),
                    array->dtype);
}

BG_INLINE void read_as(const uint8_t *at, size_t gap, size_t count, float *values, bg_dtype dtype) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)value_at(at + i * gap, dtype);
}

void bg_array_read(const bg_array *array, size_t first, size_t step, size_t count, float *values) {
    const size_t size = bg_dtype_size(array->dtype);
    const uint8_t *at = (const uint8_t *)array->data + first * size;

    /* The usual types get a loop of their own. */
    if (array->dtype == BG_INT8)
        read_as(at, step, count, values, BG_INT8);
    else if (array->dtype == BG_UINT8)
        read_as(at, step, count, values, BG_UINT8);
    else if (array->dtype == BG_FP32)
        read_as(at, step * size, count, values, BG_FP32);
    else if (array->dtype == BG_FP16)
        read_as(at, step * size, count, values, BG_FP16);
    else
        read_as(at, step * size, count, values, array->dtype);
}

bg_status bg_array_need_data(const bg_array *array, bg_error *error) {
    if (!array->data || array->size < bg_array_bytes(array))
        return BG_FAIL(error, BG_ERROR_BUFFER, "'%.80s' needs its %zu bytes of data",
                       bg_array_name(array), bg_array_bytes(array));
    return BG_OK;
}
