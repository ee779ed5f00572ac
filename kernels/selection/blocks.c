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
    size_t masks_size, masks_room;
} builder;

static void set_divisor(bg_locator *locator, uint32_t divisor) {
    /* With this many bits, the product gives the exact quotient of every index. */
    locator->shift = BG_INDEX_BITS;
    while (1u << (locator->shift - BG_INDEX_BITS) < divisor)
        locator->shift++;

    locator->divisor = divisor;
    locator->reciprocal = (uint32_t)(((1ull << locator->shift) + divisor - 1) / divisor);
}

static uint32_t two_anchor_span_of(const bg_plan_level *level) {
    const bg_storage storage = bg_class_tensor(level)->storage;
    if (storage == BG_CHW || level->classes.value_step != 1 || level->classes.values < BG_BLOCK)
        return 0;
    return storage == BG_HWC && level->classes.values >= BG_WORD ? BG_WORD : BG_BLOCK;
}

static bool add_locator(bg_locator *locator, const bg_plan *plan, const bg_plan_level *level) {
    const bg_tensor *tensor = bg_class_tensor(level);
    locator->by_planes = tensor->storage == BG_CHW;
    locator->cell_step = level->cell_step;
    locator->two_anchor_span = two_anchor_span_of(level);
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

/* Marks the bytes of each element, as if bf16 were never split, and fills locator->dense. */
static void mark_elements(uint8_t *marks, bg_locator *locator, const bg_tensor *tensor) {
    const size_t width = bg_dtype_size(tensor->dtype);
    const uint32_t cells = tensor->height * tensor->width;
    const size_t step = locator->by_planes ? cells : 1;

    for (uint32_t cell = 0; cell < cells; cell++)
        for (uint32_t channel = 0, end; channel < tensor->channels; channel = end) {
            /* The channels up to `end` lie at equal steps. */
            const uint32_t in_tile = tensor->tile_channels - channel % tensor->tile_channels;
            end = BG_MIN(channel + BG_MIN(in_tile, BG_BLOCK), tensor->channels);

            size_t index =
                bg_tensor_offset(tensor, cell / tensor->width, cell % tensor->width, channel) /
                width;
            if (locator->dense)
                locator->dense[index / BG_BLOCK] = cell * tensor->channels + channel;

            for (uint32_t c = channel; c < end; c++, index += step)
                for (size_t byte = 0; byte < width; byte++)
                    marks[index * width + byte] = mark_of(locator->ids[c]);
        }
}

/* Sets `*at` to where `mask` is in tables->masks, which gains it if it is new. Neighbouring blocks'
 * masks join up there, so a short period needs little room, whatever its phase. */
static bool find_mask(builder *b, const uint8_t *mask, uint32_t *at) {
    bg_tables *tables = b->tables;
    const size_t size = tables->block_bytes;
    if (!memchr(mask, 0, size)) {
        *at = 0;
        return true;
    }

    const size_t searched = BG_MIN(b->masks_size - size, SEARCHED_BYTES);
    const uint8_t *found = NULL;
    for (size_t back = size; back <= searched && !found; back += size)
        if (memcmp(tables->masks + b->masks_size - back, mask, size) == 0)
            found = tables->masks + b->masks_size - back;

    /* Aligned masks load faster, so one is taken from mid-way only once they are many. */
    if (!found && searched == SEARCHED_BYTES)
        found = memmem(tables->masks + b->masks_size - searched, searched, mask, size);
    if (found) {
        *at = (uint32_t)(found - tables->masks);
        return true;
    }

    if (b->masks_size == b->masks_room) {
        uint8_t *grown = aligned_alloc(BG_ALIGNMENT, b->masks_room *= 2);
        if (!grown)
            return false;

        memcpy(grown, tables->masks, b->masks_size);
        free(tables->masks);
        tables->masks = grown;
    }

    *at = (uint32_t)b->masks_size;
    memcpy(tables->masks + b->masks_size, mask, size);
    b->masks_size += size;
    return true;
}

/* Adds the block whose bytes have these marks, and takes its candidates out of them. */
static bool add_block(builder *b, bg_block *block, uint8_t *marks) {
    const size_t size = b->tables->block_bytes;
    uint8_t mask[BG_MOST_BLOCK_BYTES];
    for (size_t i = 0; i < size; i++) {
        mask[i] = marks[i] == CANDIDATE ? UINT8_MAX : 0;
        marks[i] = marks[i] == JUNK ? JUNK : HARMLESS;
    }
    if (!find_mask(b, mask, &block->mask))
        return false;

    block->mask += memchr(marks, JUNK, size) ? BG_ESSENTIAL_MASK : 0;
    return true;
}

/* Covers the candidates with blocks, and skips the rest, such as a fused head's box planes. */
static bool cover(builder *b, uint32_t level, uint8_t *marks, size_t size) {
    bg_tables *tables = b->tables;
    bg_block *blocks = tables->blocks + tables->entries;
    const size_t last_start = size - BG_MIN(size, tables->block_bytes);
    uint32_t count = 0;

    const uint8_t *next = marks;
    while ((next = memchr(next, CANDIDATE, (size_t)(marks + size - next)))) {
        /* The last block starts early, so as to end with the tensor. Its mask then leaves out what
         * the block before it has taken. */
        const size_t aligned = (size_t)(next - marks) / BG_ALIGNMENT * BG_ALIGNMENT;
        bg_block *block = &blocks[count++];
        block->offset = (uint32_t)BG_MIN(aligned, last_start);
        if (!add_block(b, block, marks + block->offset))
            return false;
    }

    uint32_t *octet_masks = tables->octet_masks + tables->entries / 8;
    for (uint32_t i = 0; i < bg_round_up(count, 8); i++) {
        const bool adjoins =
            blocks[i].offset == blocks[i - i % 8].offset + i % 8 * tables->block_bytes;
        const uint32_t mask = i < count && adjoins ? blocks[i].mask : BG_ESSENTIAL_MASK;
        octet_masks[i / 8] = BG_MAX(octet_masks[i / 8], mask);
    }

    bg_tables_add_entries(tables, level, count);
    return true;
}

static bool add_level(builder *b, const bg_plan *plan, uint32_t l) {
    bg_tables *tables = b->tables;
    const bg_tensor *tensor = bg_class_tensor(&plan->levels[l]);
    const size_t size = bg_tensor_size(tensor);
    if (size < tables->block_bytes)
        bg_tables_add_copy(tables, l, tensor);
    if (!add_locator(&tables->levels[l].locator, plan, &plan->levels[l]))
        return false;

    /* The first is read next in any case. */
    const uint32_t background =
        bg_view_channel(&plan->levels[l].classes, 0, bg_background_column(plan));
    tables->levels[l].background_sample = (uint32_t)bg_tensor_offset(tensor, 0, 0, background);

    uint8_t *marks = calloc(size + tables->block_bytes, 1);
    if (!marks)
        return false;

    mark_elements(marks, &tables->levels[l].locator, tensor);
    const bool covered = cover(b, l, marks, size);
    free(marks);
    return covered;
}

bool bg_tables_add_blocks(bg_tables *tables, const bg_plan *plan) {
    size_t most_blocks = 1;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        most_blocks +=
            bg_tensor_size(bg_class_tensor(&plan->levels[l])) / tables->block_bytes + BG_WORD + 1;

    /* The mask at 0 leaves nothing out. */
    builder b = {tables, tables->block_bytes, tables->block_bytes};
    tables->masks = aligned_alloc(BG_ALIGNMENT, tables->block_bytes);
    tables->blocks = calloc(most_blocks, sizeof(bg_block));
    tables->octet_masks = calloc(most_blocks / 8 + 1, sizeof(uint32_t));
    if (!tables->masks || !tables->blocks || !tables->octet_masks)
        return false;

    memset(tables->masks, UINT8_MAX, tables->block_bytes);
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        if (!add_level(&b, plan, l))
            return false;
    return true;
}
