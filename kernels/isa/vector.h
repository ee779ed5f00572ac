/* Vector types, and the primitives that an instruction set supplies. Its file defines VECTOR_BYTES,
 * BLOCK_BYTES and PREFETCHED_BYTES, includes this, defines what is declared here, and includes
 * fast/decode.h.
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

/* Unrolls the next loop. Not in a build with assertions, where a sanitizer's checks in every copy
 * would take minutes to compile. */
#ifdef NDEBUG
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)
#else
#define UNROLL(times)
#endif

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int8_t) vec;
typedef VECTOR_OF(int16_t) vec_i16;
typedef VECTOR_OF(uint16_t) vec_u16;
typedef VECTOR_OF(int32_t) vec_i32;
typedef VECTOR_OF(uint32_t) vec_u32;
typedef VECTOR_OF(int64_t) vec_i64;
typedef VECTOR_OF(float) vec_f32;
typedef int16_t window __attribute__((vector_size(BG_WINDOW)));

/* Window i from `base + offsets[i]`. */
BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets);
/* The first or second vector of bf16 elements in two stored ones, where cblock keeps 16 low bytes
 * and then their 16 high bytes. */
BG_INLINE vec v_unsplit(vec a, vec b, bool second);
/* Returns `lanes`. For an in-order core, it stops the compiler from reordering the code around it.
 */
BG_INLINE vec v_in_turn(vec lanes);
/* Every other window of `a` and then of `b`, from the first or the second. */
BG_INLINE vec v_every_other(vec a, vec b, bool second);
/* In each window, the lower or upper halves of `a` and `b` interleaved; for widths 1, 2 and 4. */
BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper);

/* For widths 1, 2 and 4. */
BG_INLINE vec v_max(vec a, vec b, unsigned width);
BG_INLINE vec v_max_unsigned_8(vec a, vec b);
/* For widths 1 and 2. */
BG_INLINE vec v_min_unsigned(vec a, vec b, unsigned width);
/* In the first window, two bytes for each of eight vectors, which hold its highest lane; for widths
 * 1 and 2. */
BG_INLINE vec v_reduce(const vec eight[8], unsigned width);

/* Of the BG_WORD lanes of some vectors, a bit for each that is above its lane of `limit`. */
BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width);
/* A bit for each 32-bit lane of a comparison's result. */
BG_INLINE uint32_t f_bits(vec_i32 comparison);
/* Where `a` is a quiet NaN, f_max() gives `b`. With any other NaN, the result is unspecified. */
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

/* Transposes each window's square of lanes. Every round moves one bit of a lane's number into its
 * vector's number. */
BG_INLINE void transpose(vec *to, const vec *from, unsigned width) {
    const size_t side = BG_WINDOW / width, rounds = width == 1 ? 4 : width == 2 ? 3 : 2;
    vec squares[5][BG_WINDOW];
    UNROLL(16)
    for (size_t i = 0; i < side; i++)
        squares[0][i] = from[i];

    UNROLL(4)
    for (size_t round = 0; round < rounds; round++) {
        const vec *before = squares[round];
        UNROLL(16)
        for (size_t i = 0; i < side; i++)
            squares[round + 1][i] = v_zip(before[i / 2], before[i / 2 + side / 2], width, i % 2);
    }

    UNROLL(16)
    for (size_t i = 0; i < side; i++)
        to[i] = squares[rounds][i];
}

/* Interleaves two vectors, and folds the result to the length of one. */
BG_INLINE vec merge(vec a, vec b, unsigned width) {
    return v_max(v_zip(a, b, 2, false), v_zip(a, b, 2, true), width);
}

/* The maxima of neighbouring windows: those of `a`, and then those of `b`. */
BG_INLINE vec join_windows(vec a, vec b, unsigned width) {
    return v_max(v_every_other(a, b, false), v_every_other(a, b, true), width);
}

/* v_reduce() within each window. */
BG_INLINE vec reduce_windows(const vec eight[8], unsigned width) {
    const vec even =
        merge(merge(eight[0], eight[4], width), merge(eight[2], eight[6], width), width);
    const vec odd =
        merge(merge(eight[1], eight[5], width), merge(eight[3], eight[7], width), width);
    return merge(even, odd, width);
}

/* The highest lane of each of eight vectors, for widths 1 and 2. */
BG_INLINE window v_highest(const vec eight[8], unsigned width) {
    vec pairs = v_reduce(eight, width);
    if (width == 1)
        pairs = (vec)((vec_i16)v_max(pairs, (vec)((vec_u16)pairs << 8), 2) >> 8);

    window highest;
    memcpy(&highest, &pairs, sizeof highest);
    return highest;
}

BG_INLINE vec_f32 f_load(const float *at) {
    return (vec_f32)v_load(at);
}

BG_INLINE vec_f32 f_splat(float value) {
    return value - (vec_f32){0};
}

/* Hints that bytes will be read soon. A hint reads nothing, so they need not exist. */
BG_INLINE void prefetch(uintptr_t address, size_t size) {
    for (size_t line = 0; PREFETCHED_BYTES > 0 && line < size; line += BG_ALIGNMENT)
        __builtin_prefetch((const void *)(address + line));
}

/* Zeroes whole vectors that will be computed with, but perhaps not set. What the stack happens to
 * hold is often a subnormal float, on which some cores are a hundred times slower. */
BG_INLINE void clear_spare_lanes(void *lanes, size_t size) {
    UNROLL(32)
    for (size_t done = 0; done < size; done += VECTOR_BYTES)
        v_store((uint8_t *)lanes + done, (vec){0});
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
    do                                                                                             \
        switch (element) {                                                                         \
            ELEMENT_CASE(BG_I8, statement)                                                         \
            ELEMENT_CASE(BG_U8, statement)                                                         \
            ELEMENT_CASE(BG_B16, statement)                                                        \
            ELEMENT_CASE(BG_F32, statement)                                                        \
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
