/* The values of some channels as floats, from any element type and storage. */
#ifndef BOXGATE_KERNELS_EXTRAS_VALUES_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_VALUES_TMPL_H

#include "kernels/extras/isa/lanes.h"
#include "kernels/extras/values.h"

/* Elements that are `stride` bytes apart, with a bf16's high byte `high_byte` after its low. */
typedef struct {
    const uint8_t *at;
    size_t stride, high_byte;
    uint32_t count;
} element_run;

/* What bg_tensor_real() gives with a scale of 1. */
BG_INLINE float unscaled(const uint8_t *at, size_t high_byte, int32_t zero, bg_element element) {
    if (element <= BG_U8)
        return (float)((element == BG_I8 ? (int8_t)*at : *at) - zero);
    if (element == BG_B16_SPLIT)
        return bg_float((uint32_t)at[0] << 16 | (uint32_t)at[high_byte] << 24);
    return bg_float(bg_element_bits(element, at));
}

/* The same for FLOATS neighbours that are not split. */
BG_INLINE floats unscaled_lanes(const uint8_t *at, int32_t zero, bg_element element) {
    switch (element) {
    case BG_I8:
    case BG_U8:
        return __builtin_convertvector(load_widened(at, element) - zero, floats);
    case BG_B16:
        return (floats)((unsigned_words)load_widened(at, BG_B16) << 16);
    case BG_F16:
        return load_halves(at);
    default:
        return load_floats(at);
    }
}

/* From one element to its neighbour. */
BG_INLINE size_t pitch_of(bg_element element) {
    return element == BG_B16_SPLIT ? 1 : bg_element_width(element);
}

BG_INLINE void read_run(element_run run, int32_t zero, float scale, float *values,
                        bg_element element) {
    const size_t pitch = pitch_of(element);
    if (element == BG_B16_SPLIT || run.stride != pitch || run.count < FLOATS) {
        for (size_t i = 0; i < run.count; i++) {
            const float value = unscaled(run.at + i * run.stride, run.high_byte, zero, element);
            values[i] = element <= BG_U8 ? value * scale : value;
        }
        return;
    }

    /* The last vector overlaps the one before it. */
    for (size_t done = 0; done < run.count; done += FLOATS) {
        const size_t i = BG_MIN(done, run.count - FLOATS);
        const floats lanes = unscaled_lanes(run.at + i * pitch, zero, element);
        store_floats(values + i, element <= BG_U8 ? lanes * scale : lanes);
    }
}

/* The channels from number `done` on, as far as they are evenly spaced. */
BG_INLINE element_run run_from(const bg_channels *from, uint32_t done, bg_element element) {
    const bg_tensor *t = from->tensor;
    const uint32_t channel = from->first + done * from->step, left = from->count - done;
    const size_t pitch = pitch_of(element);
    if (t->storage <= BG_CHW) {
        const bool planar = t->storage == BG_CHW;
        const size_t next = planar ? (size_t)t->height * t->width : 1;
        const size_t index = (size_t)from->cell * (planar ? 1 : t->stride) + channel * next;
        return (element_run){from->data + index * pitch, from->step * next * pitch, 1, left};
    }

    const uint32_t in_tile = channel % t->tile_channels;
    const uint32_t together = BG_MIN(t->tile_channels - in_tile, BG_BLOCK - in_tile % BG_BLOCK);
    return (element_run){
        from->data + bg_tensor_offset(t, from->cell / t->width, from->cell % t->width, channel),
        pitch, element == BG_B16_SPLIT ? bg_high_byte_distance(t, channel) : 1,
        from->step == 1 ? BG_MIN(together, left) : 1};
}

BG_INLINE void read_channels_as(const bg_channels *from, float scale, float *values,
                                bg_element element) {
    for (uint32_t done = 0; done < from->count;) {
        const element_run run = run_from(from, done, element);
        read_run(run, from->tensor->zero_point, scale, values + done, element);
        done += run.count;
    }
}

/* What bg_tensor_real() gives for each, if the tensor had this scale. */
static void read_channels(const bg_channels *from, float scale, float *values) {
    WITH_ELEMENT(bg_tensor_element(from->tensor), read_channels_as(from, scale, values, ELEMENT));
}

#endif
