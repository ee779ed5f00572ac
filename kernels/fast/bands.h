/* Candidates are drawn from the hot list in bands of falling score, so that a frame which fills its
 * top-K early pays for no more, and one that does not loses none. */
#ifndef BOXGATE_KERNELS_FAST_BANDS_H
#define BOXGATE_KERNELS_FAST_BANDS_H

#include "kernels/fast/rows.h"
#include "kernels/fast/tickets.h"

/* The tickets from `first` to `last`. */
typedef struct {
    uint64_t first, last;
} band;

/* Here and below, `values` are padded with NaN to whole vectors. */
BG_INLINE uint32_t count_from(const float *values, size_t count, float lowest) {
    vec_i32 lanes = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += FLOATS)
        lanes -= f_load(values + i) >= lowest;
    int32_t total = 0;
    for (int i = 0; i < FLOATS; i++)
        total += lanes[i];
    return (uint32_t)total;
}

/* Lists the indices of the values from `lowest` to `highest`, and returns how many there are. */
BG_INLINE size_t choose(const float *values, size_t count, float lowest, float highest,
                        uint32_t *chosen) {
    size_t found = 0;
    for (size_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        for (size_t i = 0; i < BG_MIN(64, count - first); i += FLOATS) {
            vec_f32 some = f_load(values + first + i);
            bits |= (uint64_t)f_bits((some >= lowest) & (some <= highest)) << i;
        }
        for (; bits; bits &= bits - 1)
            chosen[found++] = (uint32_t)first + (uint32_t)__builtin_ctzll(bits);
    }
    return found;
}

/* A score that at least `wanted` hot anchors reach, and if it can be found soon, not many more.
 * `passing` of them reach the threshold, and too few reach `ceiling`. */
static float cutoff(const work *w, size_t wanted, size_t passing, float ceiling) {
    uint32_t low = bg_bits(w->plan->score_threshold), high = bg_bits(ceiling);
    for (int turn = 0; passing > wanted + BG_MAX(wanted / 16, 8) && high > low + 1 && turn < 16;
         turn++) {
        uint32_t middle = low + (high - low) / 2;
        size_t reached = count_from(w->hot_scores, w->hot, bg_float(middle));
        if (reached >= wanted) {
            low = middle;
            passing = reached;
        } else {
            high = middle;
        }
    }
    return bg_float(low);
}

/* The ticket of a hot entry's best class. */
BG_INLINE uint64_t best_ticket(const work *w, uint32_t entry) {
    uint32_t anchor = w->hot_anchors[entry], class_id = (uint32_t)w->hot_keys[entry];
    const bg_anchor *place = &w->scan->anchors[anchor];
    __builtin_prefetch(w->input->loc[place->level] + place->offsets[0]);
    __builtin_prefetch(&w->plan->priors[anchor]);
    if (!w->swept) {
        located_row at = locate(w, anchor);
        WITH_ELEMENT(at.element, class_id = best_class(w, at, w->hot_keys[entry], E))
    }
    return make_ticket(w->plan, w->hot_scores[entry], class_id, anchor);
}

static size_t draw_entries(work *w, band drawn) {
    size_t count = choose(w->hot_scores, w->hot, ticket_score(drawn.last),
                          ticket_score(drawn.first), w->chosen);
    for (size_t i = 0; i < count; i++)
        w->tickets[i] = best_ticket(w, w->chosen[i]);
    return count;
}

BG_INLINE bool is_alone(const work *w, uint32_t entry) {
    return w->plan->info.activation == BG_SOFTMAX && w->hot_alone[entry];
}

BG_INLINE size_t add_if_within(const work *w, size_t count, band drawn, uint64_t ticket) {
    w->tickets[count] = ticket;
    return count + (ticket >= drawn.first && ticket <= drawn.last);
}

/* Leaves only the foreground classes that are considered. */
BG_INLINE void mask_row(const work *w) {
    pad(w->row, w->plan->considered, NAN);
    v_store(w->row, v_load(w->row) | (vec)(lane_numbers() == 0));
}

/* Where the band's candidates do not fit, it is cut short to those that do. */
static size_t draw_all_classes(work *w, band *drawn) {
    const bg_plan *plan = w->plan;
    size_t anchors = choose(w->hot_scores, w->hot, ticket_score(drawn->last), INFINITY, w->chosen);
    uint32_t *classes = w->chosen + anchors;
    const bool sigmoid = plan->info.activation == BG_SIGMOID;
    const float lowest =
        sigmoid ? bg_logit_below(ticket_score(drawn->last)) : ticket_score(drawn->last);
    size_t count = 0;
    for (size_t i = 0; i < anchors; i++) {
        if (count + plan->considered > w->ticket_room) {
            sort_tickets(w, count);
            count = w->ticket_room / 2;
            drawn->last = w->tickets[count - 1];
        }
        if (is_alone(w, w->chosen[i])) {
            count = add_if_within(w, count, *drawn, best_ticket(w, w->chosen[i]));
            continue;
        }
        uint32_t anchor = w->hot_anchors[w->chosen[i]];
        read_row(w, locate(w, anchor));
        mask_row(w);
        size_t found = choose(w->row, plan->considered, lowest, INFINITY, classes);
        for (size_t j = 0; j < found; j++) {
            float value = w->row[classes[j]], score = sigmoid ? bg_sigmoid(value) : value + 0.0f;
            count = add_if_within(w, count, *drawn, make_ticket(plan, score, classes[j], anchor));
        }
    }
    return count;
}

/* How many (anchor, class) pairs reach the threshold. */
static uint32_t count_pairs(const work *w) {
    const float threshold = w->plan->score_threshold;
    const bool softmax = w->plan->info.activation == BG_SOFTMAX;
    size_t anchors = choose(w->hot_scores, w->hot, threshold, INFINITY, w->chosen);
    uint32_t pairs = 0;
    for (size_t i = 0; i < anchors; i++) {
        if (is_alone(w, w->chosen[i])) {
            pairs++;
            continue;
        }
        located_row at = locate(w, w->hot_anchors[w->chosen[i]]);
        const int32_t bar = w->scan->levels[at.level].lowest_key;
        if (!softmax && at.row->searches > 0 && bar > bg_lowest_key(at.element)) {
            WITH_ELEMENT(at.element, pairs += count_keys_from(w, at, bar, E))
            continue;
        }
        read_row(w, at);
        mask_row(w);
        pairs +=
            count_from(w->row, w->plan->considered, softmax ? threshold : w->scan->lowest_logit);
    }
    return pairs;
}

#endif
