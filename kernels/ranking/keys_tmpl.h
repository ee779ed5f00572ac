/* A sort key is a candidate as one integer, lowest first in visiting order: its score, inverted,
 * above its class and anchor in the order that breaks ties. No two are equal. */
#ifndef BOXGATE_KERNELS_RANKING_KEYS_TMPL_H
#define BOXGATE_KERNELS_RANKING_KEYS_TMPL_H

#include "kernels/fast/workspace.h"

/* The bits of scores from +0 to infinity are in their order, and leave the key's top bit clear. NaN
 * and negative numbers get keys outside those, so that no band takes them. */
BG_INLINE uint64_t first_key_of(float score) {
    return (uint64_t)(INT32_MAX - bg_bits(score + 0.0f)) << 32;
}

BG_INLINE uint64_t last_key_of(float score) {
    return first_key_of(score) | UINT32_MAX;
}

BG_INLINE float score_of_key(uint64_t key) {
    return bg_float(INT32_MAX - (uint32_t)(key >> 32));
}

/* An id has the class above the anchor. any_class breaks ties by anchor first, so its keys hold the
 * id rotated by this many bits. */
BG_INLINE unsigned id_rotation(const bg_work *work) {
    return work->plan->config.nms == BG_NMS_ANY_CLASS ? BG_CLASS_BITS : 0;
}

BG_INLINE uint64_t key_of(float score, uint32_t id, unsigned rotation) {
    return first_key_of(score) | (id << rotation | id >> (-rotation % 32));
}

BG_INLINE uint32_t id_of_key(uint64_t key, unsigned rotation) {
    return (uint32_t)key >> rotation | (uint32_t)key << (-rotation % 32);
}

BG_INLINE uint32_t anchor_of_id(uint32_t id) {
    return id % (1u << BG_ANCHOR_BITS);
}

BG_INLINE uint32_t class_of_id(uint32_t id) {
    return id >> BG_ANCHOR_BITS;
}

#endif
