/* Cuts each class tensor into blocks of bytes, and marks the elements in them that can be
 * candidates. With ids.c, this is all that selection by blocks knows of a layout. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* How the plan marks each byte of a class tensor. */
enum { JUNK = 0, HARMLESS = 1, CANDIDATE = UINT8_MAX };

/* Masks repeat, so each new one is first looked for among the latest. */
enum { SEARCHED_BYTES = 8192 };

typedef struct {
    bg_tables *tables;
    size_t masks_size;
    bg_block_run *run_ends[2];
} builder;

/* Marks a cell's channels. */
static void mark_channels(uint8_t *marks, const bg_plan *plan, const bg_plan_level *level) {
    for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
        marks[bg_view_channel(&level->classes, a, bg_background_column(plan))] = HARMLESS;
        for (uint32_t c = plan->first_class; c < plan->end_class; c++)
            marks[bg_view_channel(&level->classes, a, c)] = CANDIDATE;
    }
}

/* Gives the bytes of each element the mark of its channel. */
static void mark_elements(uint8_t *marks, const uint8_t *by_channel, const bg_tensor *tensor) {
    const size_t width = bg_dtype_size(tensor->dtype);
    const uint32_t cells = tensor->height * tensor->width;
    const bool is_split = bg_tensor_element(tensor) == BG_B16_SPLIT;
    const size_t byte_step = is_split ? BG_BLOCK : 1;
    const size_t step = is_split ? 1 : width * (tensor->storage == BG_CHW ? cells : 1);

    for (uint32_t cell = 0; cell < cells; cell++)
        for (uint32_t channel = 0, end; channel < tensor->channels; channel = end) {
            /* The channels up to `end` lie at equal steps. */
            const uint32_t in_tile = tensor->tile_channels - channel % tensor->tile_channels;
            end = BG_MIN(channel + BG_MIN(in_tile, BG_BLOCK), tensor->channels);

            size_t offset = bg_cell_offset(tensor, cell, channel);
            for (uint32_t c = channel; c < end; c++, offset += step)
                for (size_t byte = 0; byte < width; byte++)
                    marks[offset + byte * byte_step] = by_channel[c];
        }
}

/* Where `mask` is in tables->masks, which gains it if it is new. Neighbouring blocks' masks join up
 * there, so a short period needs little room, whatever its phase. */
static uint32_t find_mask(builder *b, const uint8_t *mask) {
    const size_t size = BG_BLOCK_BYTES, searched = BG_MIN(b->masks_size, SEARCHED_BYTES);
    uint8_t *masks = b->tables->masks, *end = masks + b->masks_size;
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

/* Appends a run of one block to a list, as a part of the last if it can be. */
static bg_block_run *extend_runs(const bg_block_run *list, bg_block_run *end, bg_block_run next) {
    bg_block_run *last = end > list ? end - 1 : NULL;
    if (last && last->level == next.level && last->is_masked == next.is_masked &&
        (next.is_masked || next.offset == last->offset + last->count * BG_BLOCK_BYTES)) {
        last->count++;
        return end;
    }

    *end = next;
    return end + 1;
}

/* Adds the block whose bytes have these marks, and takes its candidates out of them. */
static void add_block(builder *b, bg_block_run block, uint8_t *marks) {
    bg_tables *tables = b->tables;
    const bg_element element = tables->levels[block.level].sources[BG_CLASS_ROW].element;
    uint64_t *counting = tables->counting[block.first];
    for (size_t i = 0; i < BG_BLOCK_BYTES / bg_element_width(element); i++)
        counting[i / BG_WORD] |= (uint64_t)(marks[bg_lane_offset(i, element)] == CANDIDATE)
                                 << i % BG_WORD;

    block.is_masked = memchr(marks, JUNK, BG_BLOCK_BYTES);
    b->run_ends[false] = extend_runs(tables->runs[false], b->run_ends[false], block);
    block.is_masked |= memchr(marks, HARMLESS, BG_BLOCK_BYTES) != NULL;
    b->run_ends[true] = extend_runs(tables->runs[true], b->run_ends[true], block);

    uint8_t mask[BG_BLOCK_BYTES];
    for (size_t i = 0; i < BG_BLOCK_BYTES; i++) {
        mask[i] = bg_mask_byte(element, marks[i] == CANDIDATE);
        marks[i] = marks[i] == JUNK ? JUNK : HARMLESS;
    }
    tables->blocks[block.first] =
        (bg_block){block.offset, block.is_masked ? find_mask(b, mask) : 0};
    tables->by_blocks.in_use[block.first / BG_WORD] |= 1ull << block.first % BG_WORD;
    tables->block_count++;
}

/* Covers the candidates with blocks, and skips the rest, such as a fused head's box planes. */
static void cover(builder *b, uint32_t level, uint8_t *marks, size_t size) {
    uint32_t *starts = b->tables->by_blocks.starts;
    const size_t last_start = size - BG_MIN(size, BG_BLOCK_BYTES);
    bg_block_run block = {.first = starts[level], .count = 1, .level = (uint16_t)level};

    const uint8_t *next = marks;
    for (; (next = memchr(next, CANDIDATE, (size_t)(marks + size - next))); block.first++) {
        /* The last block starts early, so as to end with the tensor. What the block before it has
         * taken then does not count. */
        const size_t aligned = (size_t)(next - marks) / BG_ALIGNMENT * BG_ALIGNMENT;
        block.offset = (uint32_t)BG_MIN(aligned, last_start);
        add_block(b, block, marks + block.offset);
    }
    starts[level + 1] = (uint32_t)bg_round_up(block.first, BG_WORD);
}

static bool add_level(builder *b, const bg_plan *plan, uint32_t l) {
    const bg_tensor *tensor = bg_class_tensor(&plan->levels[l]);
    const size_t size = bg_tensor_size(tensor);

    uint8_t *marks = calloc(size + BG_BLOCK_BYTES + tensor->channels, 1);
    if (!marks)
        return false;

    uint8_t *by_channel = marks + size + BG_BLOCK_BYTES;
    mark_channels(by_channel, plan, &plan->levels[l]);
    mark_elements(marks, by_channel, tensor);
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
            bg_tensor_size(bg_class_tensor(&plan->levels[l])) / BG_BLOCK_BYTES + BG_WORD + 1;

    /* Of the room for a mask a block, few pages are ever touched. */
    tables->masks = aligned_alloc(BG_ALIGNMENT, most_blocks * BG_BLOCK_BYTES);
    tables->blocks = calloc(most_blocks, sizeof(bg_block));
    tables->counting = calloc(most_blocks, sizeof *tables->counting);
    tables->runs[false] = calloc(most_blocks, sizeof(bg_block_run));
    tables->runs[true] = calloc(most_blocks, sizeof(bg_block_run));
    tables->by_blocks.by_blocks = true;
    tables->by_blocks.in_use = calloc(most_blocks / BG_WORD + 1, sizeof(uint64_t));
    if (!tables->masks || !tables->blocks || !tables->counting || !tables->runs[false] ||
        !tables->runs[true] || !tables->by_blocks.in_use)
        return false;

    const bg_plan_level *first = &plan->levels[0];
    tables->background_sample = bg_cell_offset(
        bg_class_tensor(first), 0, bg_view_channel(&first->classes, 0, bg_background_column(plan)));

    builder b = {tables, 0, {tables->runs[false], tables->runs[true]}};
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        if (!add_level(&b, plan, l))
            return false;
    return true;
}
