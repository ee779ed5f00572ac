/* Vector types, and the primitives that an instruction set supplies. Its kernel.c defines
 * VECTOR_BYTES and MASK_BITS, includes this, defines what is declared here, and includes decode.h.
 *
 * A vector is a whole number of 16-byte windows. `width` is a lane's size in bytes, always a
 * constant after inlining. */
#ifndef BOXGATE_KERNELS_FAST_VECTOR_H
#define BOXGATE_KERNELS_FAST_VECTOR_H

#include "kernels/scan_plan.h"

enum { WINDOWS = VECTOR_BYTES / BG_WINDOW, FLOATS = VECTOR_BYTES / 4 };

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int8_t) vec;
typedef VECTOR_OF(int16_t) vec_i16;
typedef VECTOR_OF(uint16_t) vec_u16;
typedef VECTOR_OF(int32_t) vec_i32;
typedef VECTOR_OF(uint32_t) vec_u32;
typedef VECTOR_OF(float) vec_f32;

/* The 16 bytes at `at` in every window. */
BG_INLINE vec v_broadcast(const void *at);
/* Four neighbouring vectors, and the address after them. Only an instruction set that defines
 * HAS_LOAD_FOUR supplies it. */
BG_INLINE const uint8_t *v_load_four(const uint8_t *at, vec four[4]);
/* Window i from `at[i]`. */
BG_INLINE vec v_gather(const uint8_t *const at[WINDOWS]);
/* The signed maximum and minimum, for widths 1, 2 and 4. */
BG_INLINE vec v_max(vec a, vec b, unsigned width);
BG_INLINE vec v_min(vec a, vec b, unsigned width);
/* In each window, the lower or upper halves of `a` and `b` interleaved; for widths 1 to 8. */
BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper);
/* Window i is the lane-wise maximum of the windows of `rows[i]`. */
BG_INLINE vec v_join(const vec rows[WINDOWS], unsigned width);
/* In each window, the bytes that `indices` names; 0 for BG_NO_LANE. */
BG_INLINE vec v_pick(vec from, vec indices);
BG_INLINE vec v_add_saturating(vec a, vec b);
/* The highest, and the sum, of bytes that are not negative. */
BG_INLINE int v_highest_byte(vec bytes);
BG_INLINE uint32_t v_sum_bytes(vec bytes);
/* The lanes of four vectors, in order, each saturated to a byte. */
BG_INLINE vec v_narrow(const vec_i32 four[4]);
/* MASK_BITS bits for each byte of a comparison's result. */
BG_INLINE uint64_t v_bits(vec mask);
/* One bit for each 32-bit lane of a comparison's result. */
BG_INLINE uint32_t f_bits(vec_i32 mask);
/* The result is unspecified where a lane is NaN. */
BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b);
BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b);

/* What the compiler can do by itself on any instruction set. */

#define ALL_BITS (UINT64_MAX >> (64 - VECTOR_BYTES * MASK_BITS))

/* Of a mask with `lane_bits` bits for each lane, the first of each. */
BG_INLINE uint64_t first_bits(unsigned lane_bits) {
    return ALL_BITS / ((1ull << lane_bits) - 1);
}

BG_INLINE vec v_load(const void *at) {
    vec loaded;
    memcpy(&loaded, at, sizeof loaded);
    return loaded;
}

BG_INLINE void v_store(void *at, vec stored) {
    memcpy(at, &stored, sizeof stored);
}

BG_INLINE vec_f32 f_load(const float *at) {
    return (vec_f32)v_load(at);
}

BG_INLINE vec_i32 lane_numbers(void) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vec_i32)v_load(numbers);
}

BG_INLINE vec v_splat(int32_t value, unsigned width) {
    return width == 1   ? (vec){0} + (int8_t)value
           : width == 2 ? (vec)((vec_i16){0} + (int16_t)value)
                        : (vec)((vec_i32){0} + value);
}

BG_INLINE vec_f32 f_splat(float value) {
    return value - (vec_f32){0};
}

BG_INLINE vec v_below(vec a, vec b, unsigned width) {
    return width == 1   ? (vec)(a < b)
           : width == 2 ? (vec)((vec_i16)a < (vec_i16)b)
                        : (vec)((vec_i32)a < (vec_i32)b);
}

BG_INLINE vec v_equal(vec a, vec b, unsigned width) {
    return width == 1   ? (vec)(a == b)
           : width == 2 ? (vec)((vec_i16)a == (vec_i16)b)
                        : (vec)((vec_i32)a == (vec_i32)b);
}

#ifndef HAS_LOAD_FOUR
BG_INLINE const uint8_t *v_load_four(const uint8_t *at, vec four[4]) {
    for (size_t i = 0; i < 4; i++, at += VECTOR_BYTES)
        four[i] = v_load(at);
    return at;
}
#endif

/* Elements to keys, as in keys.h. Split bf16 has been zipped already. */
BG_INLINE vec v_keys(vec raw, bg_element element) {
    if (element <= BG_U8)
        return element == BG_I8 ? raw : raw ^ INT8_MIN;
    if (element == BG_F32)
        return (vec)(((vec_u32)raw ^ ((vec_u32)((vec_i32)raw >> 31) >> 1)) + BG_NANS_32);
    return (vec)(((vec_u16)raw ^ ((vec_u16)((vec_i16)raw >> 15) >> 1)) + BG_NANS_16);
}

/* Runs `statement` with E a constant equal to `element`, so each element type gets its own code. */
#define WITH_ELEMENT_AS(value, statement)                                                          \
    case value: {                                                                                  \
        const bg_element E = value;                                                                \
        statement;                                                                                 \
        break;                                                                                     \
    }
#define WITH_ELEMENT(element, statement)                                                           \
    switch (element) {                                                                             \
        WITH_ELEMENT_AS(BG_I8, statement)                                                          \
        WITH_ELEMENT_AS(BG_U8, statement)                                                          \
        WITH_ELEMENT_AS(BG_B16, statement)                                                         \
        WITH_ELEMENT_AS(BG_F32, statement)                                                         \
        WITH_ELEMENT_AS(BG_B16_SPLIT, statement)                                                   \
    default:                                                                                       \
        __builtin_unreachable();                                                                   \
    }

/* A loop over `count` items rounded up to whole vectors, which the compiler must vectorise. */
#define FOR_LANES(i, count)                                                                        \
    _Pragma("omp simd") for (size_t i = 0; i < bg_round_up(count, FLOATS); i++) /* NOLINT */

#endif
