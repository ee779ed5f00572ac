/* One decode's state, and the arrays that it has in the workspace. None is read before this frame
 * has written it, but for lanes past a list's end, whose results are not used. */
#ifndef BOXGATE_KERNELS_FAST_WORKSPACE_H
#define BOXGATE_KERNELS_FAST_WORKSPACE_H

#include "kernels/fast/tables.h"

enum {
    BG_ROWS = 8,     /* anchors whose classes are read at a time */
    BG_STAGED = 256, /* candidates that wait to be scored together */
    BG_BATCH = 256,  /* candidates that enter NMS at a time */
};

/* Of BG_WORD neighbouring entries or elements, those that reach a cutoff. */
typedef struct {
    uint64_t bits;
    uint64_t place; /* see place_of() */
} bg_hit_word;

/* A list of hits, level by level. It holds no empty word. */
typedef struct {
    bg_hit_word *words, *end;
    size_t count; /* kept for entries only */
} bg_hits;

/* A batch's boxes, field by field. */
typedef struct {
    float ymin[BG_BATCH], xmin[BG_BATCH], ymax[BG_BATCH], xmax[BG_BATCH], area[BG_BATCH];
    int32_t group[BG_BATCH]; /* boxes suppress each other only within a group */
} bg_box_fields;

enum { BG_NO_BOX = -1 }; /* the group of a lane whose box may not enter NMS */

/* A box that NMS has kept. */
typedef struct {
    bg_corners corners;
    float area;
    int32_t group;
    uint64_t key;
} bg_kept_box;

typedef float bg_lanes[BG_LANES];

/* The type and the name of each array. bg_tables_create() gives them their sizes. */
#define BG_WORKSPACE_ARRAYS(ARRAY)                                                                 \
    ARRAY(int16_t, summary)           /* an upper bound for each block or anchor */                \
    ARRAY(bg_hit_word, passing_words) /* the entries that reach the threshold */                   \
    ARRAY(bg_hit_word, entry_words)   /* the entries that reach the band's cutoff */               \
    ARRAY(bg_lanes, values)           /* the box values of BG_LANES anchors, value by value */     \
    ARRAY(bg_kept_box, kept)          /* in visiting order */                                      \
    ARRAY(uint32_t, by_class)         /* the same, with each class together */                     \
    ARRAY(uint32_t, visits)      /* pre_nms_top_k: how many of each class have been visited */     \
    ARRAY(uint8_t, copies)       /* of small class tensors */                                      \
    ARRAY(uint8_t, planes)       /* of a group of cells */                                         \
    ARRAY(uint8_t, collected)    /* an anchor's classes, if they are scattered */                  \
    ARRAY(float, rows)           /* the class logits of BG_ROWS anchors */                         \
    ARRAY(float, terms)          /* and their terms of a softmax */                                \
    ARRAY(float, rests)          /* each term half-way through its exponential */                  \
    ARRAY(int8_t, unseen)        /* best_class: all ones until an anchor has a hit */              \
    ARRAY(uint64_t, best)        /* and then, its best */                                          \
    ARRAY(uint32_t, new_anchors) /* those whose first hit is in this band */                       \
    ARRAY(bg_hit_word, element_words) /* the elements that reach the band's cutoff */              \
    ARRAY(uint32_t, ids)              /* of the staged candidates */                               \
    ARRAY(float, logits)              /* their logits */                                           \
    ARRAY(double, shared)             /* their anchors' objectness, or softmax totals */           \
    ARRAY(uint64_t, keys)             /* the band's candidates */                                  \
    ARRAY(uint64_t, spare_keys)       /* room to sort them */

#define BG_ARRAY_NUMBER(type, name) BG_ARRAY_##name,
enum { BG_WORKSPACE_ARRAYS(BG_ARRAY_NUMBER) BG_ARRAY_COUNT };
_Static_assert((int)BG_ARRAY_COUNT <= (int)BG_MOST_ARRAYS, "the tables must describe every array");

/* The candidates whose sort keys lie from `first` to `last`. */
typedef struct {
    uint64_t first, last;
    size_t count;     /* in `keys` */
    bool only_counts; /* candidates are counted, and their keys are not kept */
} bg_band;

typedef struct {
    const bg_plan *plan;
    const bg_tables *tables;
    const bg_input *input;
    const uint8_t *block_data[BG_MAX_LEVELS]; /* each class tensor, or its copy */
    const uint8_t *box_data[BG_MAX_LEVELS];

    const bg_summary_layout *layout; /* of what `summary` holds */
    uint32_t passing_levels;         /* a bit for each that may reach the threshold */
    bg_hits passing;                 /* the entries that reach the threshold */
    bg_hits entries, elements;       /* as the latest search left them */
    bool unseen_is_set;
    size_t staged;
    bg_band band;
    uint32_t kept_count;

#define BG_ARRAY_FIELD(type, name) type *name; /* NOLINT(bugprone-macro-parentheses) */
    BG_WORKSPACE_ARRAYS(BG_ARRAY_FIELD)
} bg_work;

#define BG_ROOM(work, name) ((work)->tables->rooms[BG_ARRAY_##name])
/* Guards the writes to an array of the workspace, with the number of items that they need. */
#define BG_ASSERT_ROOM(work, name, count) assert((size_t)(count) <= BG_ROOM(work, name))

BG_INLINE void bg_work_start(bg_work *work, const bg_plan *plan, const bg_input *input,
                             uint8_t *scratch) {
    const bg_tables *tables = plan->tables;
    work->plan = plan;
    work->tables = tables;
    work->input = input;
    work->unseen_is_set = false;
    work->staged = 0;
    work->kept_count = 0;

#define BG_ARRAY_START(type, name)                                                                 \
    work->name = (void *)(scratch + tables->array_starts[BG_ARRAY_##name]);
    BG_WORKSPACE_ARRAYS(BG_ARRAY_START)

    work->elements.words = work->element_words;
    if (plan->config.pre_nms_top_k > 0)
        memset(work->visits, 0, BG_ROOM(work, visits) * sizeof *work->visits);
}

/* A level's class tensor or, if `copied`, a copy that a whole block may overrun. */
BG_INLINE const uint8_t *bg_class_data(const bg_work *work, uint32_t level, bool copied) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const uint8_t *data = work->input->data[tables->sources[BG_CLASS_ROW].tensor];
    if (!copied)
        return data;

    BG_ASSERT_ROOM(work, copies, tables->copied_at + tables->class_size + BG_BLOCK_BYTES);
    return memcpy(work->copies + tables->copied_at, data, tables->class_size);
}

#endif
