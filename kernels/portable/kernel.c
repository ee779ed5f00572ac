/* The primitives in C with the compiler's vector types, for any CPU. */
#define VECTOR_BYTES 16
#define MASK_BITS 1
#include "kernels/fast/vector.h"

BG_INLINE vec blend(vec mask, vec where_set, vec elsewhere) {
    return (where_set & mask) | (elsewhere & ~mask);
}

BG_INLINE vec v_broadcast(const void *at) {
    return v_load(at);
}

BG_INLINE vec v_gather(const uint8_t *const at[WINDOWS]) {
    return v_load(at[0]);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    return blend(v_below(a, b, width), b, a);
}

BG_INLINE vec v_min(vec a, vec b, unsigned width) {
    return blend(v_below(a, b, width), a, b);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
    if (upper) {
        a = (vec)__builtin_shufflevector((vec_i32)a, (vec_i32)a, 2, 3, 2, 3);
        b = (vec)__builtin_shufflevector((vec_i32)b, (vec_i32)b, 2, 3, 2, 3);
    }
    if (width == 1)
        return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
                                       23);
    if (width == 2)
        return (vec)__builtin_shufflevector((vec_i16)a, (vec_i16)b, 0, 8, 1, 9, 2, 10, 3, 11);
    if (width == 4)
        return (vec)__builtin_shufflevector((vec_i32)a, (vec_i32)b, 0, 4, 1, 5);
    return (vec)__builtin_shufflevector((vec_i32)a, (vec_i32)b, 0, 1, 4, 5);
}

BG_INLINE vec v_join(const vec rows[WINDOWS], unsigned width) {
    (void)width;
    return rows[0];
}

BG_INLINE vec v_pick(vec from, vec indices) {
    vec picked = {0};
    for (int i = 0; i < VECTOR_BYTES; i++)
        picked[i] = from[indices[i] & 15];
    return picked & (vec)(indices >= 0);
}

BG_INLINE vec v_add_saturating(vec a, vec b) {
    typedef VECTOR_OF(uint8_t) vec_u8;
    vec sum = (vec)((vec_u8)a + (vec_u8)b);
    return blend((vec)(((a ^ sum) & (b ^ sum)) < 0), (vec)(a < 0) ^ INT8_MAX, sum);
}

BG_INLINE int v_highest_byte(vec bytes) {
    for (int i = 0; i < 4; i++)
        bytes = v_max(v_zip(bytes, bytes, 1, false), v_zip(bytes, bytes, 1, true), 1);
    return bytes[0];
}

BG_INLINE uint32_t v_sum_bytes(vec bytes) {
    uint32_t sum = 0;
    for (int i = 0; i < VECTOR_BYTES; i++)
        sum += (uint8_t)bytes[i];
    return sum;
}

BG_INLINE vec v_narrow(const vec_i32 four[4]) {
    int32_t wide[VECTOR_BYTES];
    int8_t narrow[VECTOR_BYTES];
    memcpy(wide, four, sizeof wide);
    for (int i = 0; i < VECTOR_BYTES; i++)
        narrow[i] = (int8_t)BG_MAX(INT8_MIN, BG_MIN(wide[i], INT8_MAX));
    return v_load(narrow);
}

/* Each byte keeps a bit of its own, and the product adds all eight up in the top byte. */
BG_INLINE uint64_t v_bits(vec mask) {
    typedef VECTOR_OF(uint64_t) vec_u64;
    vec_u64 own = (vec_u64)mask & 0x8040201008040201;
    return own[0] * 0x0101010101010101 >> 56 | own[1] * 0x0101010101010101 >> 56 << 8;
}

BG_INLINE uint32_t f_bits(vec_i32 mask) {
    mask &= (vec_i32){1, 2, 4, 8};
    return (uint32_t)(mask[0] | mask[1] | mask[2] | mask[3]);
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return (vec_f32)blend((vec)(a < b), (vec)b, (vec)a);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return (vec_f32)blend((vec)(a < b), (vec)a, (vec)b);
}

#include "kernels/fast/decode.h"

const bg_kernel bg_kernel_portable = FAST_KERNEL("portable");
