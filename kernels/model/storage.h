/* Where each element of a stored tensor is, and what it is worth. */
#ifndef BOXGATE_KERNELS_MODEL_STORAGE_H
#define BOXGATE_KERNELS_MODEL_STORAGE_H

#include "kernels/numeric.h"

#include <boxgate/tensor.h>
#include <stdbool.h>

enum { BG_BLOCK = 16 }; /* channels in a block of the tiled kinds */

/* A dtype as it lies in memory: cblock keeps bf16's high byte BG_BLOCK after its low. hwc16 splits
 * bf16 too, but further apart: read it through bg_tensor_real(), or convert it first. */
typedef enum { BG_I8, BG_U8, BG_B16, BG_F32, BG_B16_SPLIT, BG_F16 } bg_element;

/* Checks `tensor`, which messages call `name`, and fills in its default stride and tile. The other
 * functions take only tensors that have been through this. */
bg_status bg_tensor_settle(bg_tensor *tensor, const char *name, bg_error *error);

bg_element bg_tensor_element(const bg_tensor *tensor);

/* The byte offset of an element, or of its low byte. */
size_t bg_tensor_offset(const bg_tensor *tensor, uint32_t y, uint32_t x, uint32_t channel);

/* From a bf16's low byte to its high one. The tiled kinds keep the low bytes of a block (cblock) or
 * of a cell (hwc16), and then the high ones. */
size_t bg_high_byte_distance(const bg_tensor *t, uint32_t channel);

/* What an element is worth, in any storage. */
float bg_tensor_real(const bg_tensor *tensor, const uint8_t *data, uint32_t y, uint32_t x,
                     uint32_t channel);

/* The inverse of bg_tensor_pack(). */
void bg_tensor_unpack(const bg_tensor *tensor, const void *stored, void *hwc);

BG_INLINE unsigned bg_element_width(bg_element element) {
    return element == BG_F32 ? 4 : element <= BG_U8 ? 1 : 2;
}

/* The bits of the float that an element stands for, if it is no integer. */
BG_INLINE uint32_t bg_element_bits(bg_element element, const uint8_t *at) {
    uint32_t bits;
    if (element == BG_F16)
        return bg_bits(bg_half_real(at[0] | (uint32_t)at[1] << 8));
    if (element != BG_F32)
        return (uint32_t)at[0] << 16 | (uint32_t)at[element == BG_B16 ? 1 : BG_BLOCK] << 24;
    memcpy(&bits, at, sizeof bits);
    return bits;
}

BG_INLINE float bg_element_real(bg_element element, const bg_tensor *tensor, const uint8_t *at) {
    if (element > BG_U8)
        return bg_float(bg_element_bits(element, at));
    int32_t quantised = element == BG_I8 ? (int8_t)*at : *at;
    return (float)(quantised - tensor->zero_point) * tensor->scale;
}

/* Runs `statement` with ELEMENT a constant equal to `element`, so each type gets its own code. */
#define WITH_ELEMENT(element, statement)                                                           \
    do                                                                                             \
        switch (element) {                                                                         \
            ELEMENT_CASE(BG_I8, statement)                                                         \
            ELEMENT_CASE(BG_U8, statement)                                                         \
            ELEMENT_CASE(BG_B16, statement)                                                        \
            ELEMENT_CASE(BG_F32, statement)                                                        \
            ELEMENT_CASE(BG_F16, statement)                                                        \
            ELEMENT_CASE(BG_B16_SPLIT, statement)                                                  \
        }                                                                                          \
    while (0)
#define ELEMENT_CASE(value, statement)                                                             \
    case value: {                                                                                  \
        const bg_element ELEMENT = value;                                                          \
        statement;                                                                                 \
        break;                                                                                     \
    }

#endif
