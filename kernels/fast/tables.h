/* What the fast path works out once for a plan, so that a frame needs no address formula, division
 * or logarithm. docs/fast-path.md follows a frame through these tables. */
#ifndef BOXGATE_KERNELS_FAST_TABLES_H
#define BOXGATE_KERNELS_FAST_TABLES_H

#include "kernels/model/plan.h"

#include <assert.h>

enum {
    BG_WINDOW = 16,       /* bytes within which every instruction set can shuffle cheaply */
    BG_LANES = 16,        /* candidates whose scores or boxes are computed side by side */
    BG_WORD = 64,         /* elements that one comparison turns into a word of bits */
    BG_CUTOFFS = 128,     /* scores at which a band can end; number 0 is the score threshold */
    BG_BLOCK_BYTES = 256, /* of a class tensor, that one entry of its summary stands for */
    BG_MOST_ARRAYS = 24,  /* in the workspace */
    BG_CLASS_BITS = 12,
    BG_ANCHOR_BITS = 20, /* a candidate's id is its class above its anchor */
    BG_INDEX_BITS = 28,  /* of a byte's or an element's place in a tensor */
};

_Static_assert(BG_MAX_CLASSES <= 1 << BG_CLASS_BITS && BG_MAX_ANCHORS <= 1 << BG_ANCHOR_BITS &&
                   BG_MAX_FRAME_BYTES <= 1 << BG_INDEX_BITS && BG_MAX_LEVELS <= 16,
               "the limits must fit their bit fields");

/* Reading an anchor's values. */

typedef enum { BG_BOX_ROW, BG_CLASS_ROW, BG_OBJECTNESS_ROW, BG_ROW_KINDS } bg_row_kind;

/* The tensor that holds one kind of row in one level. */
typedef struct {
    bg_element element : 16;
    uint32_t tensor : 16; /* its index in the plan's list */
    /* An integer is worth ((byte ^ sign) - zero) * scale. For floats the scale is 0. */
    uint32_t sign;
    int32_t zero;
    float scale;
} bg_source;

/* One anchor's values of one kind: value n is at byte `cell + tables->offsets[first + n]`.
 * Value 0 of a box is at `cell` itself.
 *
 * If `in_runs`, they can also be read BG_BLOCK at a time. The offsets of those runs follow the
 * values' own, and the first run may start before value 0. */
typedef struct {
    uint32_t cell : BG_INDEX_BITS, level : 4;
    uint32_t first : 31, in_runs : 1;
} bg_row;

/* Half a cache line, so that a candidate costs one miss. */
typedef struct {
    bg_prior prior;
    bg_row rows[2]; /* BG_BOX_ROW and BG_CLASS_ROW */
} bg_anchor;

/* Summaries and cutoffs. */

/* Where a summary has its entries. */
typedef struct {
    bool by_blocks;                     /* or else by anchors */
    uint32_t starts[BG_MAX_LEVELS + 1]; /* of each level's, at multiples of BG_WORD */
    uint64_t *in_use;                   /* a bit for each entry that stands for something */
} bg_summary_layout;

/* A cutoff as one level stores it: the highest that falls short, of the elements' ranks and of the
 * entries of either summary. */
typedef struct {
    int32_t rank, block, anchor;
} bg_limit;

/* Selection by blocks. */

typedef struct {
    uint32_t offset; /* in bytes */
    uint32_t mask;   /* where its mask is in tables->masks */
} bg_block;

enum { BG_SAMPLED_BLOCKS = 16 };

/* One of the few blocks that tell whether a frame is crowded. */
typedef struct {
    uint32_t level, entry;
} bg_sampled_block;

/* How a block is summarised, in the order in which they follow each other in a run. */
typedef enum {
    BG_STREAMED,      /* with its neighbours, which adjoin it; none needs a mask */
    BG_UNMASKED,      /* alone, since too few are left for a group */
    BG_MASKED,        /* vector by vector */
    BG_MASKED_AT_END, /* after it is folded, since every vector of its mask is the same */
    BG_BLOCK_WAYS
} bg_block_way;

/* Some blocks of one level. A list of runs ends with one whose level is BG_MAX_LEVELS. */
typedef struct {
    uint32_t level;
    uint32_t first, offset; /* the first block's entry, and its place in the tensor */
    uint32_t counts[BG_BLOCK_WAYS];
    uint32_t tensor_size;
} bg_block_run;

/* BG_BLOCK elements that are stored together. Number n stands for the candidate whose id is
 * `base + tables->id_steps[first + n]`. */
typedef struct {
    uint32_t base, first;
} bg_id_group;

/* What it takes to make a candidate of a level's element. */
typedef struct {
    bg_id_group *id_groups;
    bg_element element;
    uint32_t tensor : 31;  /* its index in the plan's list */
    uint32_t is_short : 1; /* it is smaller than a block, and so is read from a copy */
    uint32_t byte_flip;    /* turns a byte into the place of its score in tables->byte_keys */
} bg_block_level;

/* Selection by anchors. */

/* How a class tensor holds an anchor's classes. */
typedef enum {
    BG_IN_PLANES,
    BG_IN_WINDOWS,
    BG_IN_ROWS,
    BG_IN_PAIRS,
    /* In windows that are cut, and not transposed: see cut_tmpl.h. */
    BG_IN_CUT_PLANES, /* cblock whose tiles span all cells */
    BG_IN_CUT_CELLS
} bg_class_form;

/* Cells whose leads are found together, one in each lane. */
typedef struct {
    uint32_t count;
    uint32_t windows;  /* where their window lists are in the level's `lists` */
    bool adjacent;     /* those of each vector follow each other, so that it loads whole */
    bool is_one_piece; /* it is full, and each cell's window follows the one before */
} bg_cell_group;

typedef struct {
    bg_class_form form;
    bool needs_copy;
    uint32_t entries;
    uint32_t *row_starts; /* BG_IN_ROWS: each entry's byte offset */

    /* For planes and windows. A list is its length, and then that many byte offsets. */
    bg_cell_group *groups;
    uint32_t group_count;
    uint32_t *cells;   /* each group's byte offsets, in the order of loading */
    uint32_t patterns; /* that a cell's windows have */
    bool *is_uniform;  /* by pattern: one anchor has all its lanes, so it needs one plane */
    uint32_t *lists;   /* each anchor's planes, background first; then each pattern's windows */
} bg_leads_tables;

/* Where windows are cut, each anchor has a pattern and no planes. Its list of whole windows is
 * followed by a count and so many of these, and then by any background's offset and lane. */
typedef struct {
    uint32_t offset;
    uint8_t mask[BG_WINDOW]; /* as for int8 */
} bg_cut_window;

/* A block of split bf16 has two windows. This, added to its offset, lists both of them. */
enum { BG_BOTH_HALVES = 1 };

#define BG_NO_ANCHOR UINT32_MAX

typedef struct {
    bg_source sources[BG_ROW_KINDS];
    /* A class tensor that whole vectors would overrun is read from a copy in the workspace. */
    uint32_t class_size, copied_at;
    bg_leads_tables leads;
} bg_level_tables;

typedef struct {
    uint32_t vector_bytes;    /* of the instruction set */
    uint32_t streamed_blocks; /* that it summarises at a time, where they need no mask */

    bg_anchor *anchors;
    uint32_t *offsets;
    uint32_t *objectness;                 /* each anchor's byte offset */
    bg_source box_sources[BG_MAX_LEVELS]; /* those of `levels`, side by side */
    bool float_boxes, byte_boxes;         /* in every level */
    bool half_boxes;                      /* float16, in some level */
    bool boxes_in_fours;                  /* they are bytes in every level, and lie in fours */
    uint32_t copies_size;

    /* A summary that the model does not use has no `in_use`. */
    bg_summary_layout by_blocks, by_anchors;
    bg_block *blocks; /* by entry */
    bg_block_level block_levels[BG_MAX_LEVELS];
    size_t block_count;         /* in all levels */
    bg_block_run *runs[2];      /* if background is left unmasked, and if it is not */
    uint32_t background_sample; /* the byte offset of one anchor's background in level 0, if any */
    uint8_t *masks;             /* see bg_mask_byte() */
    /* For each block, a bit for each element that can be a candidate. */
    uint64_t (*eligible)[BG_BLOCK_BYTES / BG_WORD];
    bg_sampled_block sampled[BG_SAMPLED_BLOCKS];
    uint32_t *id_steps;      /* see bg_id_group */
    uint32_t *entry_anchors; /* each entry's, or BG_NO_ANCHOR */

    float cutoff_scores[BG_CUTOFFS];
    /* No lower logit reaches the score. Under softmax it counts from the anchor's highest. */
    float cutoff_logits[BG_CUTOFFS];
    bg_limit *limits; /* by cutoff, then by level; only NaN reaches those at BG_CUTOFFS */

    /* Where every class is a byte and a score has one logit: by level, bg_score_key() of each
     * rank, from the highest down. */
    uint32_t (*byte_keys)[256];
    bool finds_best_classes; /* see best_tmpl.h */

    /* How many items each array of the workspace holds, and where it starts: see workspace.h. */
    size_t rooms[BG_MOST_ARRAYS], array_starts[BG_MOST_ARRAYS];
    bg_level_tables levels[BG_MAX_LEVELS];
} bg_tables;

/* The steps of bg_tables_create(), in their order. Each returns false if out of memory. */
bool bg_tables_add_rows(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_cutoffs(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_blocks(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_ids(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_anchors(bg_tables *tables, const bg_plan *plan);

/* A part of the last, for a level whose classes are in planes or windows. */
bool bg_tables_add_planes(bg_tables *tables, const bg_plan *plan, uint32_t level);

BG_INLINE bool bg_has_leads(const bg_plan *plan) {
    return plan->config.activation == BG_SOFTMAX && plan->config.background != BG_NO_BACKGROUND;
}

/* Whether a score depends on one logit alone. */
BG_INLINE bool bg_scores_singly(const bg_plan *plan) {
    return !plan->has_objectness && plan->config.activation != BG_SOFTMAX;
}

/* The runs that hold `values`, wherever in the first one they start. */
BG_INLINE size_t bg_most_runs(size_t values) {
    return (values + (size_t)2 * (BG_BLOCK - 1)) / BG_BLOCK;
}

/* The floats that a row of classes takes in the workspace, with room on both sides. */
BG_INLINE size_t bg_row_floats(size_t classes) {
    return bg_round_up(classes, BG_BLOCK) + (size_t)2 * BG_BLOCK;
}

/* Runs are listed for whole words, and those past a row's end repeat its last. */
BG_INLINE size_t bg_listed_runs(size_t values) {
    return bg_round_up(bg_most_runs(values), BG_WORD / BG_BLOCK);
}

/* A mask makes an element that does not count the lowest of its type, in one instruction: by a
 * minimum for int8, AND for uint8, and OR for floats, whose all ones are a negative NaN. */
BG_INLINE uint8_t bg_mask_byte(bg_element element, bool counts) {
    if (element == BG_I8)
        return counts ? 0x7f : 0x80;
    return counts == (element == BG_U8) ? UINT8_MAX : 0;
}

/* The upper half of a sort key. The bits of scores from +0 to infinity are in their order, and
 * leave its top bit clear. NaN and negative numbers get keys outside those, so that no band takes
 * them. */
BG_INLINE uint32_t bg_score_key(float score) {
    return INT32_MAX - bg_bits(score + 0.0f);
}

/* Where element number `lane` is in bytes that are all elements. */
BG_INLINE size_t bg_lane_offset(size_t lane, bg_element element) {
    return element == BG_B16_SPLIT ? 2 * lane - lane % BG_BLOCK : lane * bg_element_width(element);
}

/* In cblock, the offsets from a cell to its channels depend on the size of the cell's tile, which
 * is smaller at the right and bottom edges. So a tensor has up to four kinds of cell. */
enum { BG_TILE_KINDS = 4 };

BG_INLINE uint32_t bg_tile_kind(const bg_tensor *tensor, uint32_t cell) {
    const uint32_t y = cell / tensor->width, x = cell % tensor->width;
    const bool bottom = y >= tensor->height - tensor->height % tensor->tile_height;
    const bool right = x >= tensor->width - tensor->width % tensor->tile_width;
    return 2 * bottom + right;
}

/* Of all a level's groups of cells. Making whole vectors of neighbours at most doubles the cells,
 * and each kind of tile may leave a short group. */
BG_INLINE size_t bg_most_lanes(const bg_plan_level *level, size_t vector_bytes) {
    return (size_t)2 * level->height * level->width + BG_TILE_KINDS * vector_bytes;
}

BG_INLINE uint32_t bg_cell_offset(const bg_tensor *tensor, uint32_t cell, uint32_t channel) {
    return (uint32_t)bg_tensor_offset(tensor, cell / tensor->width, cell % tensor->width, channel);
}

/* The bytes from a cell's first channel to another. */
BG_INLINE uint32_t bg_channel_offset(const bg_tensor *tensor, uint32_t cell, uint32_t channel) {
    return bg_cell_offset(tensor, cell, channel) - bg_cell_offset(tensor, cell, 0);
}

BG_INLINE const bg_tensor *bg_class_tensor(const bg_plan_level *level) {
    return &level->classes.tensor->readable;
}

/* Without a background, this is just some column. */
BG_INLINE uint32_t bg_background_column(const bg_plan *plan) {
    return plan->config.background == BG_BACKGROUND_LAST ? plan->info.classes - 1 : 0;
}

/* An element's rank is a signed integer that rises with its value: an int8 itself, a uint8 less
 * 128, and for a float's bits the result of this, which also turns a rank back into them. */
BG_INLINE int32_t bg_ordered(uint32_t bits) {
    return (int32_t)(bits ^ (uint32_t)((int32_t)bits >> 31) >> 1);
}

BG_INLINE float bg_real_of_rank(const bg_source *source, bg_element element, int32_t rank) {
    if (element <= BG_U8)
        return (float)(rank + 128 - source->zero) * source->scale;
    if (element == BG_F32)
        return bg_float((uint32_t)bg_ordered((uint32_t)rank));

    const uint32_t bits = (uint32_t)bg_ordered((uint32_t)rank << 16) >> 16;
    return element == BG_F16 ? bg_half_real(bits) : bg_float(bits << 16);
}

BG_INLINE float bg_source_real(const bg_source *source, bg_element element, const uint8_t *at) {
    if (element > BG_U8)
        return bg_float(bg_element_bits(element, at));

    return (float)((int32_t)(*at ^ source->sign) - source->zero) * source->scale;
}

#endif
