/* Keys: elements as signed integers of their own width, in the order of their real values, with
 * every NaN lowest. So one integer maximum scans all element types, and a NaN hides nothing. */
#ifndef BOXGATE_KERNELS_KEYS_H
#define BOXGATE_KERNELS_KEYS_H

#include "kernels/model/storage.h"

/* A float's key is its sign and magnitude as a two's complement number, plus the count of positive
 * NaNs, which makes those wrap round to the bottom. */
enum { BG_NANS_16 = 0x7f, BG_NANS_32 = 0x7fffff };

BG_INLINE uint32_t bg_flip_negative(uint32_t bits) {
    return bits ^ ((uint32_t)((int32_t)bits >> 31) >> 1);
}

BG_INLINE int32_t bg_lowest_key(bg_element element) {
    return INT32_MIN >> (32 - 8 * bg_element_width(element));
}

/* The key of a bf16 or fp32 element, given as a float's bits. */
BG_INLINE int32_t bg_float_key(bg_element element, uint32_t bits) {
    if (element == BG_F32)
        return (int32_t)(bg_flip_negative(bits) + BG_NANS_32);
    return (int16_t)((bg_flip_negative(bits) >> 16) + BG_NANS_16);
}

BG_INLINE int32_t bg_element_key(bg_element element, const uint8_t *at) {
    if (element <= BG_U8)
        return element == BG_I8 ? (int8_t)*at : *at - 128;
    return bg_float_key(element, bg_element_bits(element, at));
}

/* The element that has this key, in the low bits. */
BG_INLINE uint32_t bg_key_bits(bg_element element, int32_t key) {
    if (element <= BG_U8)
        return (uint32_t)(element == BG_U8 ? key + 128 : key);
    return element == BG_F32 ? bg_flip_negative((uint32_t)key - BG_NANS_32)
                             : bg_flip_negative(((uint32_t)key - BG_NANS_16) << 16) >> 16;
}

BG_INLINE float bg_key_real(bg_element element, int32_t key, float scale, int32_t zero_point) {
    if (element <= BG_U8)
        return (float)(key - (element == BG_U8 ? zero_point - 128 : zero_point)) * scale;
    return bg_float(bg_key_bits(element, key) << (element == BG_F32 ? 0 : 16));
}

#endif
