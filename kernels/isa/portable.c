/* The primitives in C with the compiler's vector types, for any little-endian CPU. */
#define VECTOR_BYTES 16
#define PREFETCHED_BYTES 0
#define PREFETCHES_STREAMS false
#define IN_ORDER false
#include "kernels/isa/vector.h"

typedef VECTOR_OF(uint64_t) vec_u64;

/* Sets each lane of `a` to its choice of the two. C has no maximum of vectors, but the compiler
 * finds one in this loop. */
#define CHOOSE_LANES(a, b, CHOICE)                                                                 \
    _Pragma("omp simd") for (size_t i = 0; i < sizeof(a) / sizeof((a)[0]); i++)(a)[i] =            \
        CHOICE((a)[i], (b)[i])

BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets) {
    return v_load(base + offsets[0]);
}

BG_INLINE vec v_unsplit(vec a, vec b, bool second) {
    return v_zip(a, b, 1, second);
}

BG_INLINE vec_u32 v_widen(const uint8_t *at, unsigned width) {
    return widen_by_zips(at, width);
}

BG_INLINE vec v_in_turn(vec lanes) {
    return lanes;
}

BG_INLINE vec v_every_other(vec a, vec b, bool second) {
    return second ? b : a;
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
#define ZIP(type, ...) ((vec)__builtin_shufflevector((type)a, (type)b, __VA_ARGS__))
    if (width == 1 && upper)
        return ZIP(vec, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    if (width == 1)
        return ZIP(vec, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    if (width == 2 && upper)
        return ZIP(vec_i16, 4, 12, 5, 13, 6, 14, 7, 15);
    if (width == 2)
        return ZIP(vec_i16, 0, 8, 1, 9, 2, 10, 3, 11);
    return upper ? ZIP(vec_i32, 2, 6, 3, 7) : ZIP(vec_i32, 0, 4, 1, 5);
}

BG_INLINE vec v_max_unsigned_8(vec a, vec b) {
    vec_u8 highest = (vec_u8)a, other = (vec_u8)b;
    CHOOSE_LANES(highest, other, BG_MAX);
    return (vec)highest;
}

/* Plain x86-64 has a maximum only for unsigned bytes and signed words, so the others are put in
 * those terms. In a chain of them, the flips between one and the next cancel. */
BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    if (width == 1)
        return v_max_unsigned_8(a ^ INT8_MIN, b ^ INT8_MIN) ^ INT8_MIN;
    if (width == 4)
        return v_blend((vec)((vec_i32)a > (vec_i32)b), a, b);

    vec_i16 highest = (vec_i16)a, other = (vec_i16)b;
    CHOOSE_LANES(highest, other, BG_MAX);
    return (vec)highest;
}

BG_INLINE vec v_min_8(vec a, vec b) {
    return ~v_max(~a, ~b, 1);
}

BG_INLINE vec v_min_unsigned(vec a, vec b, unsigned width) {
    const vec flip = v_splat(width == 1 ? INT8_MAX : INT16_MAX, width);
    return v_max(a ^ flip, b ^ flip, width) ^ flip;
}

BG_INLINE vec v_merge(const vec *vectors, unsigned width) {
    return merge_by_zips(vectors, width);
}

BG_INLINE bool v_any_above(vec lanes, vec limit, unsigned width) {
    const vec_u64 above = (vec_u64)v_above(lanes, limit, width);
    return (above[0] | above[1]) != 0;
}

/* Each lane of a 64-bit half keeps a bit of its own, and a product adds them up in the top lane. */
BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width) {
    static const uint64_t own_bits[] = {
        [1] = 0x8040201008040201, 0x0008000400020001, [4] = 0x200000001};
    const uint64_t ones = UINT64_MAX / (UINT64_MAX >> (64 - 8 * width));
    const size_t per_half = 8 / width;
    uint64_t bits = 0;
    UNROLL(16)
    for (size_t v = 0; v < (size_t)4 * width; v++) {
        const vec_u64 own = (vec_u64)v_above(lanes[v], limit, width) & own_bits[width];
        bits |= own[0] * ones >> (64 - 8 * width) << 2 * v * per_half;
        bits |= own[1] * ones >> (64 - 8 * width) << (2 * v + 1) * per_half;
    }
    return bits;
}

BG_INLINE vec_f32 f_load_halves(const uint8_t *at) {
    const vec_u32 halves = v_widen(at, 2);
    vec_f32 reals;
#pragma omp simd
    for (size_t i = 0; i < FLOATS; i++)
        reals[i] = bg_half_real(halves[i]);
    return reals;
}

BG_INLINE uint32_t f_bits(vec_i32 comparison) {
    const vec_u64 own = (vec_u64)(comparison & (vec_i32){1, 2, 4, 8});
    const uint64_t both = own[0] | own[1];
    return (uint32_t)(both | both >> 32);
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    CHOOSE_LANES(a, b, BG_MAX);
    return a;
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    CHOOSE_LANES(a, b, BG_MIN);
    return a;
}

#include "kernels/fast/decode_tmpl.h"

const bg_kernel bg_kernel_portable = FAST_KERNEL("portable");
