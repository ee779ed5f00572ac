/* What the fast path works out once for a plan, so that a frame needs no address formula, division
 * or logarithm. docs/fast-path.md follows a frame through these tables. */
#ifndef BOXGATE_KERNELS_FAST_TABLES_H
#define BOXGATE_KERNELS_FAST_TABLES_H

#include "kernels/model/plan.h"

#include <assert.h>

enum {
    BG_WINDOW = 16,            /* bytes within which every instruction set can shuffle cheaply */
    BG_LANES = 16,             /* anchors whose scores or boxes are computed side by side */
    BG_WORD = 64,              /* elements that one comparison turns into a word of bits */
    BG_CUTOFFS = 128,          /* scores at which a band can end; number 0 is the score threshold */
    BG_MOST_BLOCK_BYTES = 512, /* in any instruction set */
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
    bg_head head : 16;
    /* An integer is worth ((byte ^ sign) - zero) * scale. For floats the scale is 0. */
    uint32_t sign;
    int32_t zero;
    float scale;
} bg_source;

/* One anchor's values of one kind: value n is at byte `cell + tables->offsets[first + n]`. */
typedef struct {
    uint32_t cell : BG_INDEX_BITS, level : 4;
    uint32_t first;
} bg_row;

/* Half a cache line, so that a candidate costs one miss. */
typedef struct {
    bg_prior prior;
    bg_row rows[2]; /* BG_BOX_ROW and BG_CLASS_ROW */
} bg_anchor;

/* Selection. */

/* What an entry of the summary stands for. */
typedef enum {
    BG_BY_BLOCK,      /* the highest class logit in a block of bytes */
    BG_BY_OBJECTNESS, /* an anchor's objectness */
    BG_BY_LEAD,       /* softmax: how far an anchor's best class lies above its background */
} bg_summary_kind;

/* A cutoff as one level stores it. The flip makes uint8 signed, and reverses negative floats. */
typedef struct {
    int32_t summary;     /* an entry must be above this to be a hit */
    int32_t flip, above; /* an element reaches the cutoff if (element ^ flip) > above, signed */
} bg_limit;

typedef struct {
    uint32_t offset; /* in bytes */
    uint32_t mask;   /* where its mask is in tables->masks; 0 if every element counts */
} bg_block;

/* Added to a block's `mask` if that leaves out more than background: padding or boxes, say. */
#define BG_ESSENTIAL_MASK 0x80000000u

/* From an element's index in the class tensor to its candidate's id. */
typedef struct {
    uint32_t *dense;  /* cblock: for each 16 elements, the index that they would have in hwc */
    bool by_planes;   /* chw: the quotient below is the channel, and not the cell */
    uint32_t divisor; /* index / divisor is index * reciprocal >> shift */
    uint32_t reciprocal, shift;
    uint32_t cell_step;
    uint32_t two_anchor_span; /* so many elements of a word have two anchors at most; or 0 */
    uint32_t *ids;            /* of each channel of cell 0 */
} bg_locator;

/* Cells whose leads are found together, one in each lane. */
typedef struct {
    uint32_t count;
    uint32_t windows; /* where their window lists are in the level's `lists` */
    bool adjacent;    /* they fill every lane and follow each other, so that vectors load whole */
} bg_cell_group;

/* selection/leads.h explains these. A list is its length, and then that many byte offsets. */
typedef struct {
    bool in_pairs; /* then there is an entry for every two elements, and only `ceilings` is set */
    bg_cell_group *groups;
    uint32_t group_count;
    uint32_t *cells;   /* each group's byte offsets, in the order of loading */
    int16_t *ceilings; /* for each group's lanes: INT16_MAX, or INT16_MIN for no anchor */
    uint32_t patterns; /* 0 in chw, whose planes need not be made */
    uint32_t *lists;   /* each anchor's planes, background first; then each pattern's windows */
} bg_lead_tables;

typedef struct {
    bg_source sources[BG_ROW_KINDS];
    uint32_t first_entry, entries; /* the first is a multiple of BG_WORD */
    /* A class tensor that whole vectors would overrun is read from a copy in the workspace. */
    uint32_t copied_size, copied_at;
    uint32_t background_sample; /* the byte offset of one anchor's background, if there is any */
    bg_locator locator;
    bg_lead_tables leads;
} bg_level_tables;

/* How many items each array of the workspace holds, and where it starts. */
typedef struct {
    size_t room, offset;
} bg_extent;

typedef struct {
    uint32_t vector_bytes, block_bytes; /* of the instruction set */

    bg_anchor *anchors;
    uint32_t *offsets;
    uint32_t *objectness; /* each anchor's byte offset */
    /* For each kind of row: whether all are floats, and whether all are bytes that lie in fours. */
    bool floats[BG_ROW_KINDS], in_fours[BG_ROW_KINDS];

    bg_summary_kind summary_kind;
    uint32_t entries; /* a multiple of BG_WORD, since each level's are rounded up to one */
    bg_block *blocks; /* by entry, for BG_BY_BLOCK */
    /* The highest `mask` of each eight blocks, or BG_ESSENTIAL_MASK if they do not adjoin. */
    uint32_t *octet_masks;
    uint8_t *masks;          /* all ones for an element that can be a candidate, else zeros */
    uint32_t *entry_anchors; /* by entry, for the other kinds */
    uint32_t copied_size;

    float cutoff_scores[BG_CUTOFFS];
    /* No lower logit reaches the score. Under softmax it counts from the anchor's highest. */
    float cutoff_logits[BG_CUTOFFS];
    bg_limit *limits; /* by cutoff, then by level; only NaN reaches those at BG_CUTOFFS */

    bg_extent *extents; /* by array: see workspace.h */
    bg_level_tables levels[BG_MAX_LEVELS];
} bg_tables;

/* The steps of bg_tables_create(). Each returns false if out of memory. */
bool bg_tables_add_rows(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_blocks(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_leads(bg_tables *tables, const bg_plan *plan);
bool bg_tables_add_cutoffs(bg_tables *tables, const bg_plan *plan);

/* Gives a level the next `count` entries of the summary. */
BG_INLINE void bg_tables_add_entries(bg_tables *tables, uint32_t level, uint32_t count) {
    tables->levels[level].first_entry = tables->entries;
    tables->levels[level].entries = count;
    tables->entries += (uint32_t)bg_round_up(count, BG_WORD);
}

/* Has a level's class tensor read from a copy, which a whole block may overrun. */
BG_INLINE void bg_tables_add_copy(bg_tables *tables, uint32_t level, const bg_tensor *tensor) {
    const size_t size = bg_tensor_size(tensor);
    tables->levels[level].copied_size = (uint32_t)size;
    tables->levels[level].copied_at = tables->copied_size;
    tables->copied_size += (uint32_t)bg_round_up(size + tables->block_bytes, BG_ALIGNMENT);
}

/* In cblock, the offsets from a cell to its channels depend on the size of the cell's tile, which
 * is smaller at the right and bottom edges. So a tensor has up to four kinds of cell. */
enum { BG_TILE_KINDS = 4 };

BG_INLINE uint32_t bg_tile_kind(const bg_tensor *tensor, uint32_t y, uint32_t x) {
    const bool bottom = y >= tensor->height - tensor->height % tensor->tile_height;
    const bool right = x >= tensor->width - tensor->width % tensor->tile_width;
    return 2 * bottom + right;
}

/* The bytes from a cell's first channel to another. */
BG_INLINE uint32_t bg_channel_offset(const bg_tensor *tensor, uint32_t y, uint32_t x,
                                     uint32_t channel) {
    return (uint32_t)(bg_tensor_offset(tensor, y, x, channel) - bg_tensor_offset(tensor, y, x, 0));
}

BG_INLINE const bg_tensor *bg_class_tensor(const bg_plan_level *level) {
    return &level->heads[level->classes.head].readable;
}

/* Without a background, this is just some column. */
BG_INLINE uint32_t bg_background_column(const bg_plan *plan) {
    return plan->config.background == BG_BACKGROUND_LAST ? plan->info.classes - 1 : 0;
}

/* A float's bits as a signed integer that has the floats' order, and back again. */
BG_INLINE int32_t bg_ordered(uint32_t bits) {
    return (int32_t)(bits ^ (uint32_t)((int32_t)bits >> 31) >> 1);
}

BG_INLINE float bg_source_real(const bg_source *source, bg_element element, const uint8_t *at) {
    if (element > BG_U8)
        return bg_float(bg_element_bits(element, at));

    return (float)((int32_t)(*at ^ source->sign) - source->zero) * source->scale;
}

#endif
