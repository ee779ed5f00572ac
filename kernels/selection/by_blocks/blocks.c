/* Cuts each class tensor into blocks of bytes, and marks the elements in them that can be
 * candidates. With ids.c, this is all that selection by blocks knows of a layout. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* How the plan marks each byte of a class tensor. A candidate is taken by the first block that
 * holds it. */
enum { JUNK, BACKGROUND, TAKEN, CANDIDATE };

/* Masks repeat, so each new one is first looked for among the latest. */
enum { SEARCHED_BYTES = 8192 };

typedef struct {
    bg_tables *tables;
    size_t masks_size;
    bg_block_run *run_ends[2];
    uint8_t *lowest_marks; /* by entry */
} builder;

/* Marks a cell's channels. */
static void mark_channels(uint8_t *marks, const bg_plan *plan, const bg_plan_level *level) {
    for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
        marks[bg_view_channel(&level->classes, a, bg_background_column(plan))] = BACKGROUND;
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

/* Adds the block whose bytes have these marks, and takes its candidates out of them. */
static void add_block(builder *b, uint32_t entry, uint32_t offset, uint8_t *marks,
                      bg_element element) {
    bg_tables *tables = b->tables;
    uint64_t *eligible = tables->eligible[entry];
    for (size_t i = 0; i < BG_BLOCK_BYTES / bg_element_width(element); i++)
        eligible[i / BG_WORD] |= (uint64_t)(marks[bg_lane_offset(i, element)] == CANDIDATE)
                                 << i % BG_WORD;

    uint8_t mask[BG_BLOCK_BYTES], lowest = CANDIDATE;
    for (size_t i = 0; i < BG_BLOCK_BYTES; i++) {
        mask[i] = bg_mask_byte(element, marks[i] >= TAKEN);
        lowest = BG_MIN(lowest, marks[i]);
        marks[i] = BG_MIN(marks[i], TAKEN);
    }

    b->lowest_marks[entry] = lowest;
    tables->blocks[entry] = (bg_block){offset, find_mask(b, mask)};
    tables->by_blocks.in_use[entry / BG_WORD] |= 1ull << entry % BG_WORD;
    tables->block_count++;
}

/* How many blocks from `first` on adjoin, and have no mark below `least`; in whole groups. */
static uint32_t stream_length(const builder *b, uint32_t first, uint32_t end, uint8_t least) {
    const bg_block *blocks = b->tables->blocks + first;
    uint32_t count = 0;
    while (first + count < end && b->lowest_marks[first + count] >= least &&
           blocks[count].offset == blocks->offset + count * BG_BLOCK_BYTES)
        count++;
    return count - count % b->tables->streamed_blocks;
}

static bool is_single(const builder *b, uint32_t entry, uint32_t end, uint8_t least) {
    return entry < end && stream_length(b, entry, end, least) == 0;
}

static bool mask_repeats(const bg_tables *tables, uint32_t level, uint32_t entry) {
    /* Split bf16 changes lanes as it is joined, unless a vector holds both halves. */
    if (tables->block_levels[level].element == BG_B16_SPLIT && tables->vector_bytes == BG_WINDOW)
        return false;

    const uint8_t *mask = tables->masks + tables->blocks[entry].mask;
    return memcmp(mask, mask + tables->vector_bytes, BG_BLOCK_BYTES - tables->vector_bytes) == 0;
}

/* Appends the runs of a level's blocks, which end at entry `end`, to one of the two lists. */
static void add_runs(builder *b, uint32_t level, uint32_t end, bool masks_background) {
    const uint8_t least = masks_background ? TAKEN : BACKGROUND;
    for (uint32_t entry = b->tables->by_blocks.starts[level]; entry < end;) {
        bg_block_run run = {.level = level,
                            .first = entry,
                            .offset = b->tables->blocks[entry].offset,
                            .counts = {stream_length(b, entry, end, least)},
                            .tensor_size = b->tables->levels[level].class_size};
        for (entry += run.counts[BG_STREAMED];
             is_single(b, entry, end, least) && b->lowest_marks[entry] >= least; entry++)
            run.counts[BG_UNMASKED]++;

        for (; is_single(b, entry, end, least); entry++) {
            run.counts[BG_MASKED_AT_END]++;
            if (!mask_repeats(b->tables, level, entry)) {
                run.counts[BG_MASKED] += run.counts[BG_MASKED_AT_END];
                run.counts[BG_MASKED_AT_END] = 0;
            }
        }
        *b->run_ends[masks_background]++ = run;
    }
}

/* Covers the candidates with blocks, and skips the rest, such as a fused head's box planes. */
static void cover(builder *b, uint32_t level, uint8_t *marks, size_t size) {
    uint32_t *starts = b->tables->by_blocks.starts;
    const size_t last_start = size - BG_MIN(size, BG_BLOCK_BYTES);
    const bg_element element = b->tables->levels[level].sources[BG_CLASS_ROW].element;
    uint32_t entry = starts[level];

    const uint8_t *next = marks;
    for (; (next = memchr(next, CANDIDATE, (size_t)(marks + size - next))); entry++) {
        /* The last block starts early, so as to end with the tensor. What the block before it has
         * taken then does not count. */
        const size_t aligned = (size_t)(next - marks) / BG_ALIGNMENT * BG_ALIGNMENT;
        const uint32_t offset = (uint32_t)BG_MIN(aligned, last_start);
        add_block(b, entry, offset, marks + offset, element);
    }

    starts[level + 1] = (uint32_t)bg_round_up(entry, BG_WORD);
    add_runs(b, level, entry, false);
    add_runs(b, level, entry, true);
}

static bool add_level(builder *b, const bg_plan *plan, uint32_t l) {
    const bg_tensor *tensor = bg_class_tensor(&plan->levels[l]);
    const size_t size = bg_tensor_size(tensor);

    uint8_t *marks = calloc(size + BG_BLOCK_BYTES + tensor->channels, 1);
    if (!marks)
        return false;

    const bg_source *source = &b->tables->levels[l].sources[BG_CLASS_ROW];
    b->tables->block_levels[l] =
        (bg_block_level){NULL, source->element, source->tensor, size < BG_BLOCK_BYTES,
                         l << 8 | (source->sign ^ UINT8_MAX)};

    uint8_t *by_channel = marks + size + BG_BLOCK_BYTES;
    mark_channels(by_channel, plan, &plan->levels[l]);
    mark_elements(marks, by_channel, tensor);
    cover(b, l, marks, size);
    free(marks);
    return true;
}

/* Spreads the sample evenly over the blocks of all levels. */
static void choose_sample(bg_tables *tables) {
    const bg_summary_layout *layout = &tables->by_blocks;
    uint32_t level = 0, chosen = 0;
    for (uint32_t entry = 0, seen = 0; chosen < BG_SAMPLED_BLOCKS; entry++) {
        while (entry >= layout->starts[level + 1])
            level++;
        seen += layout->in_use[entry / BG_WORD] >> entry % BG_WORD & 1;
        while (chosen < BG_SAMPLED_BLOCKS &&
               seen > tables->block_count * (2 * chosen + 1) / 2 / BG_SAMPLED_BLOCKS)
            tables->sampled[chosen++] = (bg_sampled_block){level, entry};
    }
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
    tables->eligible = calloc(most_blocks, sizeof *tables->eligible);
    tables->runs[false] = calloc(most_blocks, sizeof(bg_block_run));
    tables->runs[true] = calloc(most_blocks, sizeof(bg_block_run));
    tables->by_blocks.by_blocks = true;
    tables->by_blocks.in_use = calloc(most_blocks / BG_WORD + 1, sizeof(uint64_t));
    if (!tables->masks || !tables->blocks || !tables->eligible || !tables->runs[false] ||
        !tables->runs[true] || !tables->by_blocks.in_use)
        return false;

    const bg_plan_level *first = &plan->levels[0];
    tables->background_sample = bg_cell_offset(
        bg_class_tensor(first), 0, bg_view_channel(&first->classes, 0, bg_background_column(plan)));

    builder b = {tables, 0, {tables->runs[false], tables->runs[true]}, malloc(most_blocks)};
    bool made = b.lowest_marks;
    for (uint32_t l = 0; made && l < plan->info.level_count; l++)
        made = add_level(&b, plan, l);
    b.run_ends[false]->level = b.run_ends[true]->level = BG_MAX_LEVELS;
    free(b.lowest_marks);
    if (made)
        choose_sample(tables);
    return made;
}
