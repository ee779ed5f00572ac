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
} window;

typedef struct {
    const bg_plan_level *level;
    const bg_tensor *tensor;
    uint32_t lanes, group_cells; /* elements in a window, and in a vector */
    role *roles;                 /* by channel */
    window *windows;
    pattern *patterns;
    uint32_t window_count;
    uint32_t *cells; /* the numbers of those with one kind of tile */

    bg_lead_tables *leads;
    uint32_t *list_end;
    uint32_t *entry_anchors; /* the next to set */
} builder;

static void assign_roles(builder *b, const bg_plan *plan) {
    const uint32_t background =
        plan->config.background == BG_BACKGROUND_FIRST ? 0 : plan->info.classes - 1;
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

    b->windows[b->window_count++] = (window){first, after - 1};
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
        for (const window *w = b->windows; w < b->windows + b->window_count; w++)
            if (w->pattern == p)
                *b->list_end++ = bg_channel_offset(b->tensor, cell / b->level->width,
                                                   cell % b->level->width, w->channel);
        *length = (uint32_t)(b->list_end - length - 1);
    }
}

/* Groups `count` cells that share a kind of tile. A short group repeats its last cell in its spare
 * lanes. It comes first because in chw those lanes read the cells after it instead. */
static void add_groups(builder *b, const uint32_t *cells, uint32_t count) {
    bg_lead_tables *leads = b->leads;
    const uint32_t windows = (uint32_t)(b->list_end - leads->lists), width = b->level->width;
    add_window_lists(b, cells[0]);

    for (uint32_t some; count > 0; cells += some, count -= some) {
        some = (count - 1) % b->group_cells + 1;
        uint32_t *offsets = leads->cells + (size_t)leads->group_count * b->group_cells;
        leads->groups[leads->group_count++] = (bg_cell_group){some, windows};

        for (uint32_t lane = 0; lane < b->group_cells; lane++) {
            const uint32_t cell = cells[BG_MIN(lane, some - 1)];
            offsets[lane] = (uint32_t)bg_tensor_offset(b->tensor, cell / width, cell % width, 0);
        }

        for (uint32_t a = 0; a < b->level->anchors_per_cell; a++)
            for (uint32_t lane = 0; lane < some; lane++)
                *b->entry_anchors++ = bg_anchor_number(b->level, cells[lane], a);
    }
}

static void add_cells(builder *b) {
    const uint32_t width = b->level->width;
    for (uint32_t kind = 0; kind < BG_TILE_KINDS; kind++) {
        uint32_t count = 0;
        for (uint32_t cell = 0; cell < b->level->height * width; cell++)
            if (bg_tile_kind(b->tensor, cell / width, cell % width) == kind)
                b->cells[count++] = cell;

        if (count > 0)
            add_groups(b, b->cells, count);
    }
}

static bool add_level(bg_tables *tables, const bg_plan *plan, uint32_t l) {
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
                 .windows = malloc(values * sizeof(window)),
                 .patterns = malloc(values * sizeof(pattern)),
                 .cells = malloc(cells * sizeof(uint32_t)),
                 .leads = leads,
                 .entry_anchors = tables->entry_anchors + tables->levels[l].first_entry};
    const size_t most_groups = cells / b.group_cells + BG_TILE_KINDS;
    leads->groups = malloc(most_groups * sizeof(bg_cell_group));
    leads->cells = malloc(most_groups * b.group_cells * sizeof(uint32_t));
    leads->lists = b.list_end = malloc(2 * values * (1 + BG_TILE_KINDS) * sizeof(uint32_t));

    const bool made = b.roles && b.windows && b.patterns && b.cells && leads->groups &&
                      leads->cells && leads->lists;
    if (made) {
        assign_roles(&b, plan);
        if (tensor->storage != BG_CHW)
            cut_cell_into_windows(&b);
        add_plane_lists(&b, tables->vector_bytes);
        add_cells(&b);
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

bool bg_tables_add_leads(bg_tables *tables, const bg_plan *plan) {
    if (plan->config.background == BG_NO_BACKGROUND)
        return true;

    for (uint32_t l = 0; l < plan->info.level_count; l++)
        if (!add_level(tables, plan, l))
            return false;
    return true;
}
