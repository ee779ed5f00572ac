/* The tables that leads.h reads a softmax model's class tensors by. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* What a channel or a lane holds: 2a for a class of anchor a, 2a + 1 for its background. */
typedef uint16_t role;
enum { NO_ROLE = UINT16_MAX };

typedef struct {
    role lanes[BG_WINDOW];
} pattern;

typedef struct {
    uint32_t channel, pattern;
} cell_window;

typedef struct {
    uint32_t number, offset;
} placed_cell;

typedef struct {
    const bg_plan_level *level;
    const bg_tensor *tensor;
    uint32_t lanes, group_cells; /* elements in a window, and in a vector */
    role *roles;                 /* by channel */
    cell_window *windows;
    pattern *patterns;
    uint32_t window_count;
    placed_cell *cells; /* those with one kind of tile */

    bg_lead_tables *leads;
    uint32_t *list_end;
    uint32_t *entry_anchors; /* the next to set */
} builder;

static void assign_roles(builder *b, const bg_plan *plan) {
    const uint32_t background = bg_background_column(plan);
    memset(b->roles, UINT8_MAX, b->tensor->channels * sizeof *b->roles);

    for (uint32_t a = 0; a < b->level->anchors_per_cell; a++) {
        b->roles[bg_view_channel(&b->level->classes, a, background)] = (role)(2 * a + 1);
        for (uint32_t c = plan->first_class; c < plan->end_class; c++)
            b->roles[bg_view_channel(&b->level->classes, a, c)] = (role)(2 * a);
    }
}

/* Adds the window that starts at channel `first`, for the channels from `from` up to `end`. */
static void add_window(builder *b, uint32_t first, uint32_t from, uint32_t end) {
    pattern own;
    bool needed = false;
    for (uint32_t lane = 0, channel = first; lane < BG_WINDOW; lane++, channel++) {
        own.lanes[lane] = channel >= from && channel < end ? b->roles[channel] : NO_ROLE;
        needed |= own.lanes[lane] != NO_ROLE;
    }
    if (!needed)
        return;

    /* From the latest, since that is the likeliest. */
    uint32_t after = b->leads->patterns;
    while (after > 0 && memcmp(&b->patterns[after - 1], &own, sizeof own) != 0)
        after--;
    if (after == 0) {
        b->patterns[b->leads->patterns++] = own;
        after = b->leads->patterns;
    }

    b->windows[b->window_count++] = (cell_window){first, after - 1};
}

static void cut_cell_into_windows(builder *b) {
    const bg_tensor *tensor = b->tensor;
    for (uint32_t channel = 0, end; channel < tensor->channels; channel = end) {
        const uint32_t in_tile = tensor->tile_channels - channel % tensor->tile_channels;
        end = BG_MIN(channel + BG_MIN(in_tile, b->lanes), tensor->channels);

        /* hwc is not padded to whole windows, so the last starts early and ends with the cell. */
        const bool overruns = tensor->storage == BG_HWC && channel + b->lanes > tensor->stride;
        add_window(b, overruns && channel > 0 ? tensor->stride - b->lanes : channel, channel, end);
    }
}

/* Appends the offsets of the planes that leads.h makes for a role. */
static void add_made_planes(builder *b, role wanted, uint32_t vector_bytes) {
    for (uint32_t p = 0; p < b->leads->patterns; p++)
        for (uint32_t lane = 0; lane < b->lanes; lane++)
            if (b->patterns[p].lanes[lane] == wanted)
                *b->list_end++ = (p * b->lanes + lane) * vector_bytes;
}

/* The same for the planes of chw. */
static void add_stored_planes(builder *b, role wanted) {
    for (uint32_t c = 0; c < b->level->classes.values; c++) {
        const uint32_t channel = bg_view_channel(&b->level->classes, wanted / 2, c);
        if (b->roles[channel] == wanted)
            *b->list_end++ = bg_channel_offset(b->tensor, 0, 0, channel);
    }
}

static void add_plane_lists(builder *b, uint32_t vector_bytes) {
    for (uint32_t a = 0; a < b->level->anchors_per_cell; a++) {
        uint32_t *length = b->list_end++;
        for (int is_background = 1; is_background >= 0; is_background--)
            if (b->tensor->storage == BG_CHW)
                add_stored_planes(b, (role)(2 * a + is_background));
            else
                add_made_planes(b, (role)(2 * a + is_background), vector_bytes);
        *length = (uint32_t)(b->list_end - length - 1);
    }
}

/* Appends each pattern's windows as they lie in `cell`. */
static void add_window_lists(builder *b, uint32_t cell) {
    for (uint32_t p = 0; p < b->leads->patterns; p++) {
        uint32_t *length = b->list_end++;
        for (const cell_window *w = b->windows; w < b->windows + b->window_count; w++)
            if (w->pattern == p)
                *b->list_end++ = bg_channel_offset(b->tensor, cell / b->level->width,
                                                   cell % b->level->width, w->channel);
        *length = (uint32_t)(b->list_end - length - 1);
    }
}

static bool are_adjacent(const builder *b, const placed_cell *cells, uint32_t count) {
    const uint32_t step = bg_tensor_element(b->tensor) == BG_B16_SPLIT ? 2 * BG_WINDOW : BG_WINDOW;
    return count == b->group_cells &&
           cells[count - 1].offset == cells[0].offset + (count - 1) * step &&
           cells[1].offset == cells[0].offset + step;
}

static void add_group(builder *b, const placed_cell *cells, uint32_t count, uint32_t window_lists) {
    bg_lead_tables *leads = b->leads;
    const size_t first = (size_t)leads->group_count * b->group_cells;
    leads->groups[leads->group_count++] =
        (bg_cell_group){count, window_lists, are_adjacent(b, cells, count)};

    for (uint32_t lane = 0; lane < b->group_cells; lane++) {
        /* The cell that transposing brings to this lane. */
        const uint32_t transposed = lane % b->lanes * (b->group_cells / b->lanes) + lane / b->lanes;
        const uint32_t i = b->tensor->storage == BG_CHW ? lane : transposed;
        const placed_cell cell = cells[BG_MIN(i, count - 1)];
        leads->cells[first + i] = cell.offset;
        leads->ceilings[first + lane] = i < count ? INT16_MAX : INT16_MIN;

        for (uint32_t a = 0; a < b->level->anchors_per_cell; a++)
            b->entry_anchors[a * b->group_cells + lane] =
                bg_anchor_number(b->level, cell.number, a);
    }
    b->entry_anchors += (size_t)b->level->anchors_per_cell * b->group_cells;
}

static int by_offset(const void *a, const void *b) {
    return (int)((const placed_cell *)a)->offset - (int)((const placed_cell *)b)->offset;
}

/* Groups the first `count` of b->cells, which share a kind of tile. A short group comes first,
 * because in chw its spare lanes read the cells after it. */
static void add_groups(builder *b, uint32_t count) {
    const uint32_t window_lists = (uint32_t)(b->list_end - b->leads->lists);
    add_window_lists(b, b->cells[0].number);
    qsort(b->cells, count, sizeof *b->cells, by_offset);

    for (uint32_t done = 0, some; done < count; done += some) {
        some = (count - done - 1) % b->group_cells + 1;
        add_group(b, b->cells + done, some, window_lists);
    }
}

static void add_cells(builder *b) {
    const uint32_t width = b->level->width;
    for (uint32_t kind = 0; kind < BG_TILE_KINDS; kind++) {
        uint32_t count = 0;
        for (uint32_t cell = 0; cell < b->level->height * width; cell++)
            if (bg_tile_kind(b->tensor, cell / width, cell % width) == kind)
                b->cells[count++] = (placed_cell){
                    cell, (uint32_t)bg_tensor_offset(b->tensor, cell / width, cell % width, 0)};

        if (count > 0)
            add_groups(b, count);
    }
}

static bool add_cell_groups(bg_tables *tables, const bg_plan *plan, uint32_t l) {
    const bg_plan_level *level = &plan->levels[l];
    const bg_tensor *tensor = bg_class_tensor(level);
    const uint32_t width = (uint32_t)bg_dtype_size(tensor->dtype);
    const size_t cells = (size_t)level->height * level->width;
    const size_t values = (size_t)level->anchors_per_cell * level->classes.values;
    bg_lead_tables *leads = &tables->levels[l].leads;

    /* No window, pattern or plane is without a value of its own. */
    builder b = {.level = level,
                 .tensor = tensor,
                 .lanes = BG_WINDOW / width,
                 .group_cells = tables->vector_bytes / width,
                 .roles = malloc(tensor->channels * sizeof(role)),
                 .windows = malloc(values * sizeof(cell_window)),
                 .patterns = malloc(values * sizeof(pattern)),
                 .cells = malloc(cells * sizeof(placed_cell)),
                 .leads = leads,
                 .entry_anchors = tables->entry_anchors + tables->entries};
    const size_t most_groups = cells / b.group_cells + BG_TILE_KINDS;
    leads->groups = malloc(most_groups * sizeof(bg_cell_group));
    leads->cells = malloc(most_groups * b.group_cells * sizeof(uint32_t));
    leads->ceilings = malloc(most_groups * b.group_cells * sizeof(int16_t));
    leads->lists = b.list_end = malloc(2 * values * (1 + BG_TILE_KINDS) * sizeof(uint32_t));

    const bool made = b.roles && b.windows && b.patterns && b.cells && leads->groups &&
                      leads->cells && leads->ceilings && leads->lists;
    if (made) {
        assign_roles(&b, plan);
        if (tensor->storage != BG_CHW)
            cut_cell_into_windows(&b);
        add_plane_lists(&b, tables->vector_bytes);
        add_cells(&b);
        bg_tables_add_entries(tables, l,
                              leads->group_count * b.group_cells * level->anchors_per_cell);
    }

    if (tensor->storage == BG_CHW ? cells < b.group_cells
                                  : tensor->storage == BG_HWC && tensor->stride < b.lanes)
        bg_tables_add_copy(tables, l, tensor);

    free(b.roles);
    free(b.windows);
    free(b.patterns);
    free(b.cells);
    return made;
}

/* Whether each anchor's two classes are an even element and the next. */
static bool lies_in_pairs(const bg_plan_level *level) {
    const bg_tensor *tensor = bg_class_tensor(level);
    const bg_view *view = &level->classes;
    const uint32_t cell = tensor->storage == BG_HWC ? tensor->stride : tensor->tile_channels;
    return tensor->storage != BG_CHW && view->values == 2 && view->value_step == 1 &&
           (view->first_channel | view->anchor_step | cell) % 2 == 0;
}

static size_t pairs_in(const bg_tensor *tensor) {
    return bg_tensor_size(tensor) / bg_dtype_size(tensor->dtype) / 2;
}

static bool add_pairs(bg_tables *tables, const bg_plan *plan, uint32_t l) {
    const bg_plan_level *level = &plan->levels[l];
    const bg_tensor *tensor = bg_class_tensor(level);
    const size_t pairs = pairs_in(tensor), width = bg_dtype_size(tensor->dtype);
    int16_t *ceilings = tables->levels[l].leads.ceilings = malloc(pairs * sizeof(int16_t));
    if (!ceilings)
        return false;

    for (size_t i = 0; i < pairs; i++)
        ceilings[i] = INT16_MIN;

    for (uint32_t cell = 0; cell < level->height * level->width; cell++)
        for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
            const size_t offset = bg_tensor_offset(tensor, cell / level->width, cell % level->width,
                                                   bg_view_channel(&level->classes, a, 0));
            const size_t unsplit =
                bg_tensor_element(tensor) == BG_B16_SPLIT ? offset + offset % BG_BLOCK : offset;
            ceilings[unsplit / width / 2] = INT16_MAX;
            tables->entry_anchors[tables->entries + unsplit / width / 2] =
                bg_anchor_number(level, cell, a);
        }

    tables->levels[l].leads.in_pairs = true;
    bg_tables_add_entries(tables, l, (uint32_t)pairs);
    if (bg_tensor_size(tensor) < (size_t)2 * tables->vector_bytes)
        bg_tables_add_copy(tables, l, tensor);
    return true;
}

static size_t most_entries_of(const bg_tables *tables, const bg_plan_level *level) {
    if (lies_in_pairs(level))
        return pairs_in(bg_class_tensor(level));

    /* Each kind of tile may leave a short group, whose spare lanes have entries too. */
    const size_t spare = (size_t)BG_TILE_KINDS * tables->vector_bytes;
    return ((size_t)level->height * level->width + spare) * level->anchors_per_cell;
}

bool bg_tables_add_leads(bg_tables *tables, const bg_plan *plan) {
    size_t most_entries = 1;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        most_entries += most_entries_of(tables, &plan->levels[l]) + BG_WORD;

    tables->entry_anchors = malloc(most_entries * sizeof(uint32_t));
    if (!tables->entry_anchors)
        return false;

    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bool in_pairs = lies_in_pairs(&plan->levels[l]);
        if (!(in_pairs ? add_pairs(tables, plan, l) : add_cell_groups(tables, plan, l)))
            return false;
    }
    return true;
}
