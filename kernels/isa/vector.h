/* Vector types, and the primitives that an instruction set supplies. Its file defines VECTOR_BYTES
 * and BLOCK_BYTES, includes this, defines what is declared here, and includes fast/decode.h.
 *
 * A vector is a whole number of 16-byte windows. `width` is a lane's size in bytes, and is always a
 * constant after inlining. Integer lanes are signed unless a name says otherwise. */
#ifndef BOXGATE_KERNELS_ISA_VECTOR_H
#define BOXGATE_KERNELS_ISA_VECTOR_H

#include "kernels/fast/tables.h"

enum {
    WINDOWS = VECTOR_BYTES / BG_WINDOW,
    FLOATS = VECTOR_BYTES / 4,
    LANE_VECTORS = BG_LANES / FLOATS,
    BLOCK_VECTORS = BLOCK_BYTES / VECTOR_BYTES,
};

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int8_t) vec;
typedef VECTOR_OF(int16_t) vec_i16;
typedef VECTOR_OF(uint16_t) vec_u16;
typedef VECTOR_OF(int32_t) vec_i32;
typedef VECTOR_OF(uint32_t) vec_u32;
typedef VECTOR_OF(int64_t) vec_i64;
typedef VECTOR_OF(float) vec_f32;

/* Window i from `base + offsets[i * step]`. */
BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets, size_t step);
/* Vector number `index` of the bf16 elements at `at`, which cblock keeps split into 16 low bytes
 * and 16 high bytes. */
BG_INLINE vec v_load_split(const uint8_t *at, size_t index);
/* In each window, the lower or upper halves of `a` and `b` interleaved; for widths 1, 2 and 4. */
BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper);

/* For widths 1, 2 and 4. */
BG_INLINE vec v_max(vec a, vec b, unsigned width);
BG_INLINE vec v_max_unsigned_8(vec a, vec b);
BG_INLINE vec v_min_unsigned_16(vec a, vec b);
/* The highest lane, for widths 1 and 2. */
BG_INLINE int16_t v_highest(vec lanes, unsigned width);

/* Of the BG_WORD lanes of some vectors, a bit for each that is above its lane of `limit`. */
BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width);
/* A bit for each 32-bit lane of a comparison's result. */
BG_INLINE uint32_t f_bits(vec_i32 comparison);
/* The result is unspecified where a lane is NaN. */
BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b);
BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b);

/* The rest is what the compiler can do by itself on any instruction set. */

BG_INLINE vec v_load(const void *at) {
    vec loaded;
    memcpy(&loaded, at, sizeof loaded);
    return loaded;
}

BG_INLINE void v_store(void *at, vec stored) {
    memcpy(at, &stored, sizeof stored);
}

BG_INLINE vec v_splat(int32_t value, unsigned width) {
    if (width == 1)
        return (vec){0} + (int8_t)value;
    if (width == 2)
        return (vec)((vec_i16){0} + (int16_t)value);
    return (vec)((vec_i32){0} + value);
}

BG_INLINE vec v_blend(vec mask, vec where_set, vec elsewhere) {
    return (where_set & mask) | (elsewhere & ~mask);
}

BG_INLINE vec_f32 f_load(const float *at) {
    return (vec_f32)v_load(at);
}

BG_INLINE vec_f32 f_splat(float value) {
    return value - (vec_f32){0};
}

/* A choice that stays one in vector code, where gcc may turn ?: into a branch or a masked store. */
BG_INLINE float choose(bool condition, float if_so, float otherwise) {
    const uint32_t mask = -(uint32_t)condition;
    return bg_float((bg_bits(if_so) & mask) | (bg_bits(otherwise) & ~mask));
}

/* A loop over BG_LANES lanes, which the compiler turns into vector code. Where that takes several
 * vectors it interleaves them, which keeps an in-order core busy. */
#define FOR_LANES(lane)                                                                            \
    _Pragma("omp simd simdlen(16)") for (size_t lane = 0; lane < BG_LANES; lane++) /* NOLINT */

/* Runs `statement` with ELEMENT a constant equal to `element`, so each type gets its own code. */
#define WITH_ELEMENT(element, statement)                                                           \
    switch (element) {                                                                             \
        ELEMENT_CASE(BG_I8, statement)                                                             \
        ELEMENT_CASE(BG_U8, statement)                                                             \
        ELEMENT_CASE(BG_B16, statement)                                                            \
        ELEMENT_CASE(BG_F32, statement)                                                            \
        ELEMENT_CASE(BG_B16_SPLIT, statement)                                                      \
    }
#define ELEMENT_CASE(value, statement)                                                             \
    case value: {                                                                                  \
        const bg_element ELEMENT = value;                                                          \
        statement;                                                                                 \
        break;                                                                                     \
    }

#endif
