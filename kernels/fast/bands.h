/* Candidates are drawn from the hot list in bands of falling score, so that a frame which fills its
 * top-K early pays for no more, and one that does not loses none. */
#ifndef BOXGATE_KERNELS_FAST_BANDS_H
#define BOXGATE_KERNELS_FAST_BANDS_H

#include "kernels/fast/grades.h"
#include "kernels/fast/rows.h"
#include "kernels/fast/tickets.h"

enum { STAGED = 64 }; /* candidates that take each step together */

typedef struct {
    uint64_t first, last; /* tickets */
    int lowest, highest;  /* the grades in which they are */
} band;

/* Scores the staged candidates, and adds those in the band to the `count` tickets. Returns the new
 * count. */
static size_t admit(const work *w, size_t count, const uint32_t *names, size_t staged,
                    const band *drawn) {
    float *restrict values = w->staged_values;
    if (w->plan->info.activation == BG_SIGMOID) {
        FOR_LANES (i, staged)
            values[i] = bg_sigmoid(values[i]);
    } else {
        FOR_LANES (i, staged)
            values[i] += 0.0f; /* -0 becomes +0 */
    }
    const uint64_t first = drawn->first, span = drawn->last - first;
    for (size_t i = 0; i < staged; i++) {
        const uint64_t ticket = first_ticket(values[i]) | names[i];
        w->tickets[count] = ticket;
        count += ticket - first <= span;
    }
    return count;
}

/* Puts names in place of the hot entries in the low halves of up to STAGED tickets. In separate
 * loops, many more of their loads overlap. */
BG_INLINE void name_tickets(const work *w, uint64_t *tickets, size_t count) {
    const bool search = !w->swept && w->plan->info.activation != BG_SOFTMAX;
    located_row rows[STAGED];
    uint32_t anchors[STAGED];
    int32_t keys[STAGED];
    for (size_t i = 0; i < count; i++) {
        anchors[i] = w->hot_anchors[(uint32_t)tickets[i]];
        keys[i] = w->hot_keys[(uint32_t)tickets[i]];
        const bg_anchor *place = &w->scan->anchors[anchors[i]];
        __builtin_prefetch(w->input->data[place->level][BG_LOC] + place->offsets[0]);
        if (search)
            rows[i] = locate(w, anchors[i]);
    }
    for (size_t i = 0; search && i < count; i++)
        WITH_ELEMENT(rows[i].element, keys[i] = (int32_t)best_class(w, rows[i], keys[i], E))
    for (size_t i = 0; i < count; i++)
        tickets[i] = tickets[i] >> 32 << 32 | ticket_name(w->names, (uint32_t)keys[i], anchors[i]);
}

/* The band must hold whole scores. Only its own entries have their class looked for. */
static size_t draw_entries(const work *w, const band *drawn) {
    const size_t staged = choose_entries(w, drawn->lowest, drawn->highest);
    for (size_t i = 0; i < staged; i++)
        w->staged_values[i] = w->hot_values[w->chosen[i]];
    const size_t count = admit(w, 0, w->chosen, staged, drawn);
    for (size_t first = 0; first < count; first += STAGED)
        name_tickets(w, w->tickets + first, BG_MIN((size_t)STAGED, count - first));
    return count;
}

BG_INLINE bool is_alone(const work *w, uint32_t entry) {
    return w->plan->info.activation == BG_SOFTMAX && w->hot_alone[entry];
}

/* Stages a hot entry's foreground classes whose values reach `lowest`. Returns how many are now
 * staged. */
BG_INLINE size_t stage_classes(const work *w, size_t staged, uint32_t entry, float lowest) {
    const uint32_t anchor = w->hot_anchors[entry], considered = w->plan->end_class;
    if (is_alone(w, entry)) {
        w->staged_values[staged] = w->hot_values[entry];
        w->staged_names[staged] = ticket_name(w->names, (uint32_t)w->hot_keys[entry], anchor);
        return staged + 1;
    }
    read_row(w, locate(w, anchor));
    for (uint32_t first = 0; first < considered; first += 64) {
        for (uint64_t bits = classes_reaching(w, first, lowest); bits; bits &= bits - 1) {
            const uint32_t c = first + (uint32_t)__builtin_ctzll(bits);
            w->staged_values[staged] = w->row[c];
            w->staged_names[staged++] = ticket_name(w->names, c, anchor);
        }
    }
    return staged;
}

/* Where the band's candidates do not fit, it is cut short to those that do. */
static size_t draw_all_classes(work *w, band *drawn) {
    const size_t entries = choose_entries(w, drawn->lowest, TOP_GRADE);
    const float score = ticket_score(drawn->last);
    const float lowest = w->plan->info.activation == BG_SIGMOID ? bg_logit_below(score) : score;
    size_t count = 0;
    for (size_t i = 0; i < entries;) {
        if (count + STAGED + w->plan->end_class > w->ticket_room) {
            sort_tickets(w, count);
            count = w->ticket_room / 2;
            drawn->last = w->tickets[count - 1];
        }
        size_t staged = 0;
        for (; i < entries && staged < STAGED; i++)
            staged = stage_classes(w, staged, w->chosen[i], lowest);
        count = admit(w, count, w->staged_names, staged, drawn);
    }
    return count;
}

/* How many (anchor, class) pairs reach the threshold, after a scan. */
static uint32_t count_pairs(const work *w) {
    if (w->plan->info.activation != BG_SOFTMAX)
        return w->pairs;
    uint32_t pairs = 0;
    for (size_t i = 0, entries = choose_entries(w, LOWEST_GRADE, TOP_GRADE); i < entries; i++) {
        if (is_alone(w, w->chosen[i])) {
            pairs++;
            continue;
        }
        read_row(w, locate(w, w->hot_anchors[w->chosen[i]]));
        for (uint32_t first = 0; first < w->plan->end_class; first += 64)
            pairs += (uint32_t)__builtin_popcountll(
                classes_reaching(w, first, w->plan->config.score_threshold));
    }
    return pairs;
}

#endif
