/* A sort key is a candidate as one integer, lowest first in visiting order: its score, inverted,
 * above its class and anchor in the order that breaks ties. No two are equal. */
#ifndef BOXGATE_KERNELS_RANKING_KEYS_TMPL_H
#define BOXGATE_KERNELS_RANKING_KEYS_TMPL_H

#include "kernels/fast/workspace.h"

BG_INLINE uint64_t first_key_of(float score) {
    return (uint64_t)bg_score_key(score) << 32;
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

BG_INLINE uint64_t key_of(uint32_t score_key, uint32_t id, unsigned rotation) {
    return (uint64_t)score_key << 32 | (id << rotation | id >> (-rotation % 32));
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
