/* Cuts each class tensor into blocks of bytes, and tabulates the way back from an element to its
 * anchor and class. This is all that selection by blocks knows of a layout. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* Ids of channels that give no candidate. No anchor has so high a number. */
#define NO_ID UINT32_MAX
#define BACKGROUND_ID (UINT32_MAX - 1)

/* How the plan marks each byte of a class tensor. */
enum { JUNK = 0, HARMLESS = 1, CANDIDATE = UINT8_MAX };

/* Masks repeat, so each new one is first looked for among the latest. */
enum { SEARCHED_BYTES = 8192 };

typedef struct {
    bg_tables *tables;
    size_t masks_size;
} builder;

static void set_divisor(bg_locator *locator, uint32_t divisor) {
    /* With this many bits, the product gives the exact quotient of every index. */
    locator->shift = BG_INDEX_BITS;
    while (1u << (locator->shift - BG_INDEX_BITS) < divisor)
        locator->shift++;

    locator->divisor = divisor;
    locator->reciprocal = (uint32_t)(((1ull << locator->shift) + divisor - 1) / divisor);
}

static bool add_locator(bg_locator *locator, const bg_plan *plan, const bg_plan_level *level) {
    const bg_tensor *tensor = bg_class_tensor(level);
    locator->by_planes = tensor->storage == BG_CHW;
    locator->cell_step = level->cell_step;
    set_divisor(locator, locator->by_planes ? level->height * level->width : tensor->stride);

    locator->ids = malloc(tensor->channels * sizeof(uint32_t));
    if (!locator->ids)
        return false;

    memset(locator->ids, UINT8_MAX, tensor->channels * sizeof(uint32_t));
    for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
        locator->ids[bg_view_channel(&level->classes, a, bg_background_column(plan))] =
            BACKGROUND_ID;
        for (uint32_t c = plan->first_class; c < plan->end_class; c++)
            locator->ids[bg_view_channel(&level->classes, a, c)] =
                c << BG_ANCHOR_BITS | bg_anchor_number(level, 0, a);
    }

    if (tensor->storage != BG_CBLOCK)
        return true;

    const size_t elements = bg_tensor_size(tensor) / bg_dtype_size(tensor->dtype);
    locator->dense = malloc(elements / BG_BLOCK * sizeof(uint32_t));
    return locator->dense != NULL;
}

static uint8_t mark_of(uint32_t id) {
    if (id == NO_ID)
        return JUNK;
    return id == BACKGROUND_ID ? HARMLESS : CANDIDATE;
}

/* Marks the bytes of each element, and fills locator->dense. */
static void mark_elements(uint8_t *marks, bg_locator *locator, const bg_tensor *tensor) {
    const size_t width = bg_dtype_size(tensor->dtype);
    const uint32_t cells = tensor->height * tensor->width;
    const bool is_split = bg_tensor_element(tensor) == BG_B16_SPLIT;
    const size_t byte_step = is_split ? BG_BLOCK : 1;
    const size_t step = is_split ? 1 : width * (locator->by_planes ? cells : 1);

    for (uint32_t cell = 0; cell < cells; cell++)
        for (uint32_t channel = 0, end; channel < tensor->channels; channel = end) {
            /* The channels up to `end` lie at equal steps. */
            const uint32_t in_tile = tensor->tile_channels - channel % tensor->tile_channels;
            end = BG_MIN(channel + BG_MIN(in_tile, BG_BLOCK), tensor->channels);

            size_t offset = bg_cell_offset(tensor, cell, channel);
            if (locator->dense)
                locator->dense[offset / width / BG_BLOCK] = cell * tensor->channels + channel;

            for (uint32_t c = channel; c < end; c++, offset += step)
                for (size_t byte = 0; byte < width; byte++)
                    marks[offset + byte * byte_step] = mark_of(locator->ids[c]);
        }
}

/* Where `mask` is in tables->masks, which gains it if it is new. Neighbouring blocks' masks join up
 * there, so a short period needs little room, whatever its phase. */
static uint32_t find_mask(builder *b, const uint8_t *mask) {
    const size_t size = b->tables->block_bytes;
    uint8_t *masks = b->tables->masks, *end = masks + b->masks_size;
    if (!memchr(mask, 0, size))
        return 0;

    const size_t searched = BG_MIN(b->masks_size - size, SEARCHED_BYTES);
    for (size_t back = size; back <= searched; back += size)
        if (memcmp(end - back, mask, size) == 0)
            return (uint32_t)(b->masks_size - back);

    /* Aligned masks load faster, so one is taken from mid-way only once they are many. */
    const uint8_t *found =
        searched == SEARCHED_BYTES ? memmem(end - searched, searched, mask, size) : NULL;
    if (!found) {
        found = memcpy(end, mask, size);
        b->masks_size += size;
    }
    return (uint32_t)(found - masks);
}

/* Adds the block whose bytes have these marks, and takes its candidates out of them. */
static void add_block(builder *b, bg_block *block, uint8_t *marks) {
    const size_t size = b->tables->block_bytes;
    uint8_t mask[BG_MOST_BLOCK_BYTES];
    for (size_t i = 0; i < size; i++) {
        mask[i] = marks[i] == CANDIDATE ? UINT8_MAX : 0;
        marks[i] = marks[i] == JUNK ? JUNK : HARMLESS;
    }

    block->mask = find_mask(b, mask);
    block->run[false] = !memchr(marks, JUNK, size);
    block->run[true] = block->mask == 0;
}

/* Lengthens each block's runs, which are 0 or 1, by those of the block that adjoins it. */
static void join_runs(bg_block *blocks, size_t count, size_t block_bytes) {
    for (bg_block *next = blocks + count - 1; next > blocks; next--)
        for (size_t i = 0; i < 2; i++)
            if (next[-1].run[i] > 0 && next->offset == next[-1].offset + block_bytes)
                next[-1].run[i] = (uint16_t)BG_MIN(next->run[i] + 1, UINT16_MAX);
}

/* Covers the candidates with blocks, and skips the rest, such as a fused head's box planes. */
static void cover(builder *b, uint32_t level, uint8_t *marks, size_t size) {
    bg_tables *tables = b->tables;
    bg_summary_layout *layout = &tables->by_blocks;
    const uint32_t first = layout->starts[level];
    bg_block *blocks = tables->blocks + first;
    const size_t last_start = size - BG_MIN(size, tables->block_bytes);
    uint32_t count = 0;

    const uint8_t *next = marks;
    while ((next = memchr(next, CANDIDATE, (size_t)(marks + size - next)))) {
        /* The last block starts early, so as to end with the tensor. Its mask then leaves out what
         * the block before it has taken. */
        const size_t aligned = (size_t)(next - marks) / BG_ALIGNMENT * BG_ALIGNMENT;
        layout->in_use[(first + count) / BG_WORD] |= 1ull << count % BG_WORD;
        bg_block *block = &blocks[count++];
        block->offset = (uint32_t)BG_MIN(aligned, last_start);
        add_block(b, block, marks + block->offset);
    }

    join_runs(blocks, count, tables->block_bytes);
    tables->levels[level].block_count = count;
    layout->starts[level + 1] = first + (uint32_t)bg_round_up(count, BG_WORD);
}

static bool add_level(builder *b, const bg_plan *plan, uint32_t l) {
    bg_tables *tables = b->tables;
    const bg_tensor *tensor = bg_class_tensor(&plan->levels[l]);
    const size_t size = bg_tensor_size(tensor);
    if (!add_locator(&tables->levels[l].locator, plan, &plan->levels[l]))
        return false;

    /* The first is read next in any case. */
    const uint32_t background =
        bg_view_channel(&plan->levels[l].classes, 0, bg_background_column(plan));
    tables->levels[l].background_sample = bg_cell_offset(tensor, 0, background);

    uint8_t *marks = calloc(size + tables->block_bytes, 1);
    if (!marks)
        return false;

    mark_elements(marks, &tables->levels[l].locator, tensor);
    cover(b, l, marks, size);
    free(marks);
    return true;
}

bool bg_tables_add_blocks(bg_tables *tables, const bg_plan *plan) {
    if (!bg_scores_singly(plan))
        return true;

    size_t most_blocks = 1;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        most_blocks +=
            bg_tensor_size(bg_class_tensor(&plan->levels[l])) / tables->block_bytes + BG_WORD + 1;

    /* Of the room for a mask a block, few pages are ever touched. */
    tables->masks = aligned_alloc(BG_ALIGNMENT, most_blocks * tables->block_bytes);
    tables->blocks = calloc(most_blocks, sizeof(bg_block));
    tables->by_blocks.by_blocks = true;
    tables->by_blocks.in_use = calloc(most_blocks / BG_WORD + 1, sizeof(uint64_t));
    if (!tables->masks || !tables->blocks || !tables->by_blocks.in_use)
        return false;

    /* The mask at 0 leaves nothing out. */
    builder b = {tables, tables->block_bytes};
    memset(tables->masks, UINT8_MAX, tables->block_bytes);
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        if (!add_level(&b, plan, l))
            return false;
    return true;
}
