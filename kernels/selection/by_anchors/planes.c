/* The tables by which planes_tmpl.h turns a class tensor into planes. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* What a channel or a lane holds: 2a for a class of anchor a, 2a + 1 for its background. */
typedef uint16_t role;
enum { NO_ROLE = UINT16_MAX };

/* In place of a pattern's number, for a background that has been cut out of its window. */
#define NO_PATTERN UINT32_MAX

typedef struct {
    role lanes[BG_WINDOW];
} pattern;

typedef struct {
    uint32_t channel, pattern;
    uint32_t first_lane, lanes; /* all, unless it is cut */
} cell_window;

typedef struct {
    uint32_t number, offset;
    bool is_spare; /* it only fills a vector, and has another lane of its own */
} placed_cell;

typedef struct {
    const bg_plan *plan;
    const bg_plan_level *level;
    const bg_tensor *tensor;
    uint32_t width, vector_bytes;
    uint32_t lanes, group_cells; /* elements in a window, and in a vector */
    role *roles;                 /* by channel */
    cell_window *windows;
    uint32_t window_count;
    pattern *patterns;
    placed_cell *cells, *lined; /* those with one kind of tile, and the same in whole vectors */

    bg_leads_tables *leads;
    uint32_t *list_end;
    uint32_t *entry_anchors; /* the next to set */
} builder;

static bool cuts_windows(const builder *b) {
    return b->leads->form == BG_IN_CUT_PLANES || b->leads->form == BG_IN_CUT_CELLS;
}

static void assign_roles(builder *b) {
    const bg_plan_view *view = &b->level->classes;
    memset(b->roles, UINT8_MAX, b->tensor->channels * sizeof *b->roles);

    for (uint32_t a = 0; a < b->level->anchors_per_cell; a++) {
        if (bg_has_leads(b->plan))
            b->roles[bg_view_channel(view, a, bg_background_column(b->plan))] = (role)(2 * a + 1);
        for (uint32_t c = b->plan->first_class; c < b->plan->end_class; c++)
            b->roles[bg_view_channel(view, a, c)] = (role)(2 * a);
    }
}

/* The number of a pattern, which is added if it is new. */
static uint32_t find_pattern(builder *b, const pattern *own) {
    /* From the latest, since that is the likeliest. */
    for (uint32_t p = b->leads->patterns; p-- > 0;)
        if (memcmp(&b->patterns[p], own, sizeof *own) == 0)
            return p;

    b->leads->is_uniform[b->leads->patterns] =
        memcmp(own->lanes, own->lanes + 1, (b->lanes - 1) * sizeof(role)) == 0;
    b->patterns[b->leads->patterns] = *own;
    return b->leads->patterns++;
}

/* Adds each anchor's part of a window as a window of its own. */
static void add_cut_windows(builder *b, uint32_t first, const pattern *whole) {
    for (uint32_t from = 0, end = 1; from < b->lanes; from = end++) {
        while (end < b->lanes && whole->lanes[end] == whole->lanes[from])
            end++;

        pattern own;
        for (size_t lane = 0; lane < BG_WINDOW; lane++)
            own.lanes[lane] = whole->lanes[from];
        if (own.lanes[0] == NO_ROLE)
            continue;

        const uint32_t number = own.lanes[0] % 2 ? NO_PATTERN : find_pattern(b, &own);
        b->windows[b->window_count++] = (cell_window){first, number, from, end - from};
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

    if (cuts_windows(b))
        add_cut_windows(b, first, &own);
    else if (needed)
        b->windows[b->window_count++] = (cell_window){first, find_pattern(b, &own), 0, b->lanes};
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

/* Appends the offsets of a role's planes: those of chw, or those that planes_tmpl.h makes. */
static void add_planes_of(builder *b, role wanted) {
    for (uint32_t c = 0; b->leads->form == BG_IN_PLANES && c < b->level->classes.values; c++) {
        const uint32_t channel = bg_view_channel(&b->level->classes, wanted / 2, c);
        if (b->roles[channel] == wanted)
            *b->list_end++ = bg_channel_offset(b->tensor, 0, channel);
    }

    for (uint32_t p = 0; p < b->leads->patterns; p++)
        for (uint32_t lane = 0; lane < (b->leads->is_uniform[p] ? 1 : b->lanes); lane++)
            if (b->patterns[p].lanes[lane] == wanted)
                *b->list_end++ = (p * b->lanes + lane) * b->vector_bytes;
}

static void add_plane_lists(builder *b) {
    for (uint32_t a = 0; a < b->level->anchors_per_cell; a++) {
        /* The background has its place even where there is none. */
        uint32_t *length = b->list_end++;
        add_planes_of(b, (role)(2 * a + 1));
        b->list_end = length + 2;
        add_planes_of(b, (role)(2 * a));
        *length = (uint32_t)(b->list_end - length - 1);
    }
}

/* Where windows are cut, pattern `p` is that of anchor `p`. */
static void add_cut_list(builder *b, uint32_t cell, uint32_t p) {
    uint32_t *count = b->list_end++;
    for (const cell_window *w = b->windows; w < b->windows + b->window_count; w++) {
        if (w->pattern != p || w->lanes == b->lanes)
            continue;

        bg_cut_window cut = {.offset = bg_channel_offset(b->tensor, cell, w->channel)};
        for (uint32_t byte = 0; byte < BG_WINDOW; byte++)
            cut.mask[byte] = bg_mask_byte(BG_I8, byte / b->width - w->first_lane < w->lanes);
        memcpy(b->list_end, &cut, sizeof cut);
        b->list_end += sizeof cut / sizeof *b->list_end;
        ++*count;
    }

    for (const cell_window *w = b->windows; w < b->windows + b->window_count; w++)
        if (w->pattern == NO_PATTERN && b->roles[w->channel + w->first_lane] == 2 * p + 1) {
            *b->list_end++ = bg_channel_offset(b->tensor, cell, w->channel);
            *b->list_end++ = w->first_lane;
        }
}

/* Appends a window to the list that starts at `length`. */
static void list_window(builder *b, const uint32_t *length, uint32_t offset) {
    uint32_t *last = b->list_end - 1;
    if (bg_tensor_element(b->tensor) == BG_B16_SPLIT && last > length && *last + b->lanes == offset)
        *last += BG_BOTH_HALVES;
    else
        *b->list_end++ = offset;
}

/* Appends each pattern's windows as they lie in `cell`. */
static void add_window_lists(builder *b, uint32_t cell) {
    for (uint32_t p = 0; p < b->leads->patterns; p++) {
        uint32_t *length = b->list_end++;
        for (const cell_window *w = b->windows; w < b->windows + b->window_count; w++)
            if (w->pattern == p && w->lanes == b->lanes)
                list_window(b, length, bg_channel_offset(b->tensor, cell, w->channel));
        *length = (uint32_t)(b->list_end - length - 1);
        if (cuts_windows(b))
            add_cut_list(b, cell, p);
    }
}

/* Copies b->cells to b->lined so that each vector's cells are neighbours in memory: the last of a
 * row of neighbours starts early. Returns how many that makes, or 0 if a row is too short. */
static uint32_t line_up(const builder *b, uint32_t count) {
    const bool in_planes = b->leads->form == BG_IN_PLANES;
    const uint32_t in_vector = in_planes ? b->group_cells : b->vector_bytes / BG_WINDOW;
    const uint32_t window_step = BG_WINDOW << (bg_tensor_element(b->tensor) == BG_B16_SPLIT);
    const uint32_t step = in_planes ? b->width : window_step;

    placed_cell *lined = b->lined;
    for (uint32_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && b->cells[end].offset == b->cells[end - 1].offset + step)
            end++;
        if (end - first < in_vector)
            return 0;

        for (uint32_t next = first; next < end; next += in_vector)
            for (uint32_t n = 0, i = BG_MIN(next, end - in_vector); n < in_vector; n++, i++)
                *lined++ = (placed_cell){b->cells[i].number, b->cells[i].offset, i < next};
    }
    return (uint32_t)(lined - b->lined);
}

static void add_group(builder *b, const placed_cell *cells, bg_cell_group group) {
    uint32_t *offsets = b->leads->cells + (size_t)b->leads->group_count * b->group_cells;
    group.is_one_piece = group.count == b->group_cells;
    for (uint32_t i = 0; i < group.count; i++)
        group.is_one_piece &= cells[i].offset == cells->offset + i * BG_WINDOW;
    b->leads->groups[b->leads->group_count++] = group;
    b->leads->entries += b->level->anchors_per_cell * b->group_cells;

    for (uint32_t lane = 0; lane < b->group_cells; lane++) {
        /* The cell that transposing brings to this lane. */
        const uint32_t transposed = lane % b->lanes * (b->group_cells / b->lanes) + lane / b->lanes;
        const uint32_t i = b->leads->form == BG_IN_PLANES ? lane : transposed;
        offsets[i] = cells[i % group.count].offset;

        for (uint32_t a = 0; a < b->level->anchors_per_cell; a++)
            if (i < group.count && !cells[i].is_spare)
                b->entry_anchors[a * b->group_cells + lane] =
                    bg_anchor_number(b->level, cells[i].number, a);
    }
    b->entry_anchors += (size_t)b->level->anchors_per_cell * b->group_cells;
}

static int by_offset(const void *a, const void *b) {
    return (int)((const placed_cell *)a)->offset - (int)((const placed_cell *)b)->offset;
}

/* Groups the cells that have one kind of tile. */
static void add_groups(builder *b, uint32_t kind) {
    uint32_t count = 0;
    for (uint32_t cell = 0; cell < b->level->height * b->level->width; cell++)
        if (bg_tile_kind(b->tensor, cell) == kind)
            b->cells[count++] = (placed_cell){cell, bg_cell_offset(b->tensor, cell, 0), false};
    if (count == 0)
        return;

    qsort(b->cells, count, sizeof *b->cells, by_offset);
    const uint32_t lined = line_up(b, count), total = lined ? lined : count;
    bg_cell_group group = {.windows = (uint32_t)(b->list_end - b->leads->lists),
                           .adjacent = lined > 0};
    add_window_lists(b, b->cells[0].number);

    for (uint32_t done = 0; done < total; done += group.count) {
        group.count = BG_MIN(total - done, b->group_cells);
        add_group(b, (lined ? b->lined : b->cells) + done, group);
    }
}

static bool add_cell_groups(builder *b) {
    /* No window, pattern or plane is without a value of its own. */
    const size_t values = (size_t)b->level->anchors_per_cell * b->level->classes.values;
    const size_t lanes = bg_most_lanes(b->level, b->vector_bytes);
    bg_leads_tables *leads = b->leads;

    b->roles = malloc(b->tensor->channels * sizeof(role));
    b->windows = malloc(values * sizeof(cell_window));
    b->patterns = calloc(values, sizeof(pattern));
    b->cells = malloc(lanes * sizeof(placed_cell));
    b->lined = malloc(lanes * sizeof(placed_cell));
    leads->groups = malloc(lanes / b->group_cells * sizeof(bg_cell_group));
    leads->cells = malloc(lanes * sizeof(uint32_t));
    leads->is_uniform = calloc(values, sizeof(bool));
    leads->lists = b->list_end = calloc(values * (3 + 7 * BG_TILE_KINDS), sizeof(uint32_t));

    const bool made = b->roles && b->windows && b->patterns && b->cells && b->lined &&
                      leads->groups && leads->cells && leads->is_uniform && leads->lists;
    if (made) {
        assign_roles(b);
        if (leads->form != BG_IN_PLANES)
            cut_cell_into_windows(b);
        if (!cuts_windows(b))
            add_plane_lists(b);
        for (uint32_t kind = 0; kind < BG_TILE_KINDS; kind++)
            add_groups(b, kind);
    }

    leads->needs_copy = leads->form == BG_IN_PLANES
                            ? b->level->height * b->level->width < b->group_cells
                            : b->tensor->storage == BG_HWC && b->tensor->stride < b->lanes;
    free(b->roles);
    free(b->windows);
    free(b->patterns);
    free(b->cells);
    free(b->lined);
    return made;
}

bool bg_tables_add_planes(bg_tables *tables, const bg_plan *plan, uint32_t l) {
    const bg_tensor *tensor = bg_class_tensor(&plan->levels[l]);
    const uint32_t width = (uint32_t)bg_dtype_size(tensor->dtype);
    builder b = {.plan = plan,
                 .level = &plan->levels[l],
                 .tensor = tensor,
                 .width = width,
                 .vector_bytes = tables->vector_bytes,
                 .lanes = BG_WINDOW / width,
                 .group_cells = tables->vector_bytes / width,
                 .leads = &tables->levels[l].leads,
                 .entry_anchors = tables->entry_anchors + tables->by_anchors.starts[l]};
    return add_cell_groups(&b);
}
