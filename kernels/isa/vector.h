/* Vector types, and the primitives that an instruction set supplies. Its file defines these,
 * includes this, defines what is declared here, and includes fast/decode_tmpl.h.
 *
 *   VECTOR_BYTES
 *   PREFETCHED_BYTES    how far ahead to ask for memory; 0 for never
 *   PREFETCHES_STREAMS  whether to ask even for what is read in address order
 *   IN_ORDER            whether it is tuned for in-order cores
 *
 * A vector is a whole number of 16-byte windows. `width` is a lane's size in bytes, and is always a
 * constant after inlining. Integer lanes are signed unless a name says otherwise. */
#ifndef BOXGATE_KERNELS_ISA_VECTOR_H
#define BOXGATE_KERNELS_ISA_VECTOR_H

#include "kernels/fast/tables.h"

enum {
    WINDOWS = VECTOR_BYTES / BG_WINDOW,
    FLOATS = VECTOR_BYTES / 4,
    BLOCK_VECTORS = BG_BLOCK_BYTES / VECTOR_BYTES,
    MOST_WORD_VECTORS = 4 * BG_WORD / VECTOR_BYTES,
    BF16_INFINITY = 0x7f80,
};

/* Unrolls the next loop. Not in a build with assertions, where a sanitizer's checks in every copy
 * would take minutes to compile. */
#ifdef NDEBUG
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)
#else
#define UNROLL(times)
#endif

/* Inlined, a loop that runs for each candidate would keep its pointers on the stack. */
#define OWN_REGISTERS static __attribute__((noinline))

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int8_t) vec;
typedef VECTOR_OF(uint8_t) vec_u8;
typedef VECTOR_OF(int16_t) vec_i16;
typedef VECTOR_OF(uint16_t) vec_u16;
typedef VECTOR_OF(int32_t) vec_i32;
typedef VECTOR_OF(uint32_t) vec_u32;
typedef VECTOR_OF(int64_t) vec_i64;
typedef VECTOR_OF(float) vec_f32;

/* Window i from `base + offsets[i]`. */
BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets);
/* The first or second vector of bf16 elements in two stored ones, where cblock keeps 16 low bytes
 * and then their 16 high bytes. */
BG_INLINE vec v_unsplit(vec a, vec b, bool second);
/* FLOATS unsigned elements, each in 32 bits; for widths 1 and 2. */
BG_INLINE vec_u32 v_widen(const uint8_t *at, unsigned width);
/* Returns `lanes`, and may stop the compiler from reordering the code that makes them. */
BG_INLINE vec v_in_turn(vec lanes);
/* Every other window of `a` and then of `b`, from the first or the second. */
BG_INLINE vec v_every_other(vec a, vec b, bool second);
/* In each window, the lower or upper halves of `a` and `b` interleaved; for widths 1, 2 and 4. */
BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper);

/* For widths 1, 2 and 4. */
BG_INLINE vec v_max(vec a, vec b, unsigned width);
BG_INLINE vec v_max_unsigned_8(vec a, vec b);
BG_INLINE vec v_min_8(vec a, vec b);
/* For widths 1 and 2. */
BG_INLINE vec v_min_unsigned(vec a, vec b, unsigned width);
/* Cuts each window into a part for each of merged_count() vectors, and leaves the highest lane of
 * vector i's window somewhere in part i. */
BG_INLINE vec v_merge(const vec *vectors, unsigned width);

/* For widths 1 and 2. */
BG_INLINE bool v_any_above(vec lanes, vec limit, unsigned width);
/* Of the BG_WORD lanes of some vectors, a bit for each that is above its lane of `limit`. */
BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width);
/* What FLOATS float16 elements are worth. */
BG_INLINE vec_f32 f_load_halves(const uint8_t *at);
/* A bit for each 32-bit lane of a comparison's result. */
BG_INLINE uint32_t f_bits(vec_i32 comparison);
/* Where `a` is a quiet NaN, f_max() gives `b`. With any other NaN, the result is unspecified. */
BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b);
BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b);

/* The rest is what the compiler can do by itself on any instruction set. */

BG_INLINE size_t merged_count(unsigned width) {
    return width == 4 ? 4 : 8;
}

BG_INLINE size_t word_vectors(unsigned width) {
    return (size_t)BG_WORD * width / VECTOR_BYTES;
}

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

BG_INLINE vec v_lowest(unsigned width) {
    return v_splat(INT32_MIN >> (32 - 8 * width), width);
}

/* Wraps around. */
BG_INLINE vec v_add(vec a, vec b, unsigned width) {
    if (width == 1)
        return (vec)((vec_u8)a + (vec_u8)b);
    return width == 2 ? (vec)((vec_u16)a + (vec_u16)b) : (vec)((vec_u32)a + (vec_u32)b);
}

BG_INLINE vec v_above(vec lanes, vec limit, unsigned width) {
    if (width == 1)
        return lanes > limit;
    if (width == 2)
        return (vec)((vec_i16)lanes > (vec_i16)limit);
    return (vec)((vec_i32)lanes > (vec_i32)limit);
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

/* v_widen() for a vector of one window. */
BG_INLINE vec_u32 widen_by_zips(const uint8_t *at, unsigned width) {
    int64_t stored = 0;
    memcpy(&stored, at, (size_t)4 * width);
    vec lanes = (vec)(vec_i64){stored};
    for (; width < 4; width *= 2)
        lanes = v_zip(lanes, (vec){0}, width, false);
    return (vec_u32)lanes;
}

/* In each window, puts the even lanes of two vectors in the first and the odd ones in the second.
 * Interleaving often enough does that. */
BG_INLINE void part_in_windows(vec *first, vec *second, unsigned width) {
    for (size_t side = BG_WINDOW / width; side > 1; side /= 2) {
        const vec lower = v_zip(*first, *second, width, false);
        *second = v_zip(*first, *second, width, true);
        *first = lower;
    }
}

BG_INLINE vec merge_two(vec a, vec b, unsigned width) {
    const unsigned part = (unsigned)(BG_WINDOW / merged_count(width));
    return v_max(v_zip(a, b, part, false), v_zip(a, b, part, true), width);
}

/* v_merge() as a transposition whose every round keeps the higher of two halves. */
BG_INLINE vec merge_by_zips(const vec *vectors, unsigned width) {
    vec four[4];
    UNROLL(4)
    for (size_t i = 0; i < 4; i++)
        four[i] = width == 4 ? vectors[i] : merge_two(vectors[i], vectors[i + 4], width);
    return merge_two(merge_two(four[0], four[2], width), merge_two(four[1], four[3], width), width);
}

/* In each window, the lane-wise maximum of all. */
BG_INLINE vec join_windows(vec lanes, unsigned width) {
    for (size_t left = WINDOWS; left > 1; left /= 2)
        lanes = v_max(v_every_other(lanes, lanes, false), v_every_other(lanes, lanes, true), width);
    return lanes;
}

/* The elements of vector number `index` of some stored ones. */
BG_INLINE vec elements_in(const vec *stored, size_t index, bg_element element) {
    if (element != BG_B16_SPLIT)
        return stored[index];
    return v_unsplit(stored[index / 2 * 2], stored[index / 2 * 2 + 1], index % 2);
}

/* The ranks of stored elements, and back again. A NaN's lies beyond the infinity of its sign. */
BG_INLINE vec in_order(vec stored, bg_element element) {
    if (element <= BG_U8)
        return element == BG_I8 ? stored : stored ^ INT8_MIN;
    if (element == BG_F32)
        return stored ^ (vec)((vec_i32)stored >> 31 & INT32_MAX);
    return stored ^ (vec)((vec_i16)stored >> 15 & INT16_MAX);
}

BG_INLINE vec_f32 f_load(const float *at) {
    return (vec_f32)v_load(at);
}

BG_INLINE vec_f32 f_splat(float value) {
    return value - (vec_f32){0};
}

/* The highest lane; unspecified if one is NaN. */
BG_INLINE float f_highest(vec_f32 floats) {
    vec lanes = (vec)floats;
    for (size_t left = FLOATS; left > 1; left /= 2) {
        const vec one =
            left > 4 ? v_every_other(lanes, lanes, false) : v_zip(lanes, lanes, 4, false);
        const vec other =
            left > 4 ? v_every_other(lanes, lanes, true) : v_zip(lanes, lanes, 4, true);
        lanes = (vec)f_max((vec_f32)one, (vec_f32)other);
    }
    return ((vec_f32)lanes)[0];
}

/* gcc makes two narrow additions of a plain loop. */
BG_INLINE void add_as_doubles(double sums[4], const float terms[4]) {
    typedef double doubles __attribute__((vector_size(32)));
    doubles total;
    memcpy(&total, sums, sizeof total);
    total += (doubles){terms[0], terms[1], terms[2], terms[3]};
    memcpy(sums, &total, sizeof total);
}

/* Hints that the bytes `ahead` of `at` will be read soon: a frame that has just arrived is in no
 * cache. A hint reads nothing, so they need not exist. */
BG_INLINE void prefetch(const uint8_t *at, size_t ahead) {
    if (PREFETCHED_BYTES > 0)
        __builtin_prefetch((const void *)((uintptr_t)at + ahead));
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

#endif
