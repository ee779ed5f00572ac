#include "kernels/scan_plan.h"

#include <stdlib.h>

/* Doubles `array` whenever `count` reaches a power of two. On failure the plan is marked, and
 * nothing more is added to it. */
static void *grown(bg_scan_plan *scan, void *array, uint32_t count, size_t size) {
    if (scan->out_of_memory || (count & (count - 1)) != 0)
        return array;
    void *larger = reallocarray(array, count ? 2 * (size_t)count : 1, size);
    scan->out_of_memory = !larger;
    return larger ? larger : array;
}

#define PUSH(scan, array, count, value)                                                            \
    do {                                                                                           \
        (scan)->array = grown(scan, (scan)->array, (scan)->count, sizeof *(scan)->array);          \
        if (!(scan)->out_of_memory)                                                                \
            (scan)->array[(scan)->count++] = value;                                                \
    } while (0)

/* A tile of a conf tensor, or the whole of an untiled one. */
typedef struct {
    bg_scan_plan *scan;
    const bg_plan *plan;
    bg_tensor tensor;
    bg_element element;
    uint32_t level, anchors_per_cell;
    uint32_t y, x;                           /* of its first cell */
    uint32_t first_row, first_sieve, sieves; /* shared by the level's tiles of this size */
} region;

static uint32_t lanes_of(const region *r) {
    return BG_WINDOW / bg_element_width(r->element);
}

static uint32_t channel_of(const region *r, uint32_t a, uint32_t class_id) {
    return bg_channel(r->plan, r->anchors_per_cell, r->plan->info.classes, a, class_id);
}

static uint32_t offset_of(const region *r, uint32_t channel) {
    return (uint32_t)(bg_tensor_offset(&r->tensor, r->y, r->x, channel) -
                      bg_tensor_offset(&r->tensor, r->y, r->x, 0));
}

static void set_lane(const region *r, bg_tap *tap, uint32_t lane, int32_t key) {
    size_t width = bg_element_width(r->element);
    memcpy(tap->lanes + lane * width, &key, width);
}

/* A window that holds `channel`, with no lane counting yet. It stays inside the cell if it can. */
static bg_tap window_at(const region *r, uint32_t channel) {
    uint32_t lanes = lanes_of(r), channels = r->tensor.channels;
    bg_tap tap = {.channel = channels < lanes ? 0 : BG_MIN(channel, channels - lanes)};
    if (r->tensor.storage == BG_CBLOCK) {
        uint32_t in_block = channel % r->tensor.tile_channels % BG_BLOCK;
        tap.channel = channel - in_block % lanes;
        tap.upper = r->element == BG_B16_SPLIT && in_block >= lanes;
    }
    tap.offset = offset_of(r, tap.channel - (tap.upper ? lanes : 0));
    for (uint32_t lane = 0; lane < lanes; lane++)
        set_lane(r, &tap, lane, bg_lowest_key(r->element));
    return tap;
}

static bool holds(const region *r, const bg_tap *tap, uint32_t channel) {
    return channel >= tap->channel && channel - tap->channel < lanes_of(r) &&
           channel / r->tensor.tile_channels == tap->channel / r->tensor.tile_channels;
}

enum { ANY_PHASE = -1 };

/* Covers `count` channels, `step` apart, with windows. With a `phase`, keeps only the windows whose
 * lane 0 holds that anchor of the cell. */
static bg_taps add_taps(const region *r, uint32_t channel, uint32_t step, uint32_t count,
                        int phase) {
    bg_taps taps = {.first = r->scan->tap_count};
    while (count > 0) {
        bg_tap tap = window_at(r, channel);
        for (; count > 0 && holds(r, &tap, channel); channel += step, count--)
            set_lane(r, &tap, channel - tap.channel, ~bg_lowest_key(r->element));
        if (phase == ANY_PHASE || tap.channel % r->anchors_per_cell == (uint32_t)phase)
            PUSH(r->scan, taps, tap_count, tap);
    }
    taps.count = r->scan->tap_count - taps.first;
    return taps;
}

static bool needs_mask(const region *r, const bg_tap *tap) {
    bg_tap full;
    for (uint32_t lane = 0; lane < lanes_of(r); lane++)
        set_lane(r, &full, lane, ~bg_lowest_key(r->element));
    return memcmp(tap->lanes, full.lanes, sizeof full.lanes) != 0;
}

/* Moves the taps that need no mask to the end; of split bf16, those that make up whole blocks. */
static bg_taps full_last(const region *r, bg_taps taps) {
    const uint32_t together = r->element == BG_B16_SPLIT ? 2 : 1;
    bg_tap *list = r->scan->taps + taps.first;
    for (uint32_t end = taps.count; end >= together; end--) {
        bg_tap *first = &list[end - together], moved[2] = {*first, list[end - 1]};
        if (needs_mask(r, &moved[0]) || needs_mask(r, &moved[1]) ||
            moved[0].offset != moved[1].offset)
            continue;
        memmove(first, &list[end], (taps.count - taps.full - end) * sizeof *list);
        taps.full += together;
        memcpy(&list[taps.count - taps.full], moved, together * sizeof *list);
        end -= together - 1;
    }
    return taps;
}

/* Picks that together put into each lane the background of anchor `a + lane * step`. */
static bg_taps add_picks(const region *r, uint32_t a, uint32_t step) {
    bg_taps picks = {.first = r->scan->tap_count};
    uint32_t width = bg_element_width(r->element), unserved = (1u << lanes_of(r)) - 1;
    while (unserved) {
        uint32_t first = (a + __builtin_ctz(unserved) * step) % r->anchors_per_cell;
        /* Interleaved backgrounds come first in the cell, so aligned windows hold the most. */
        uint32_t channel = channel_of(r, first, 0);
        bg_tap pick =
            window_at(r, channel - (step ? channel % r->tensor.tile_channels % lanes_of(r) : 0));
        memset(pick.lanes, BG_NO_LANE, sizeof pick.lanes);
        for (uint32_t byte = 0; byte < BG_WINDOW; byte++) {
            channel = channel_of(r, (a + byte / width * step) % r->anchors_per_cell, 0);
            if (!holds(r, &pick, channel))
                continue;
            pick.lanes[byte] = (uint8_t)((channel - pick.channel) * width + byte % width);
            unserved &= ~(1u << byte / width);
        }
        PUSH(r->scan, taps, tap_count, pick);
    }
    picks.count = r->scan->tap_count - picks.first;
    return picks;
}

/* Returns the first class that it leaves for the next. */
static uint32_t add_search(const region *r, uint32_t a, uint32_t first_class) {
    /* Split bf16 is searched by its bytes, sixteen classes to a window. */
    const bool split = r->element == BG_B16_SPLIT;
    const size_t width = split ? 1 : bg_element_width(r->element);
    const uint32_t end = BG_MIN(r->plan->end_class, first_class + BG_TOP_RANK);
    bg_search search = {.first_class = first_class};
    uint32_t c = first_class;
    for (int i = 0; i < BG_SEARCH_WINDOWS; i++) {
        search.offsets[i] = c < end ? window_at(r, channel_of(r, a, c)).offset : search.offsets[0];
        for (; c < end && offset_of(r, channel_of(r, a, c)) - search.offsets[i] < BG_WINDOW; c++)
            memset(search.ranks[i] + (offset_of(r, channel_of(r, a, c)) - search.offsets[i]),
                   (int)(BG_TOP_RANK - (c - first_class)), width);
    }
    PUSH(r->scan, searches, search_count, search);
    return c;
}

static void add_row(const region *r, uint32_t a) {
    bg_scan_plan *scan = r->scan;
    uint32_t classes = r->plan->info.classes, first = channel_of(r, a, 0);
    uint32_t step = channel_of(r, a, 1) - first;
    bg_row row = {
        .class_offsets = scan->offset_count, .first_channel = first, .channel_step = step};
    for (uint32_t c = 0; c < bg_round_up(classes, BG_GATHERED); c++)
        PUSH(scan, offsets, offset_count, offset_of(r, first + c % classes * step));
    if (r->tensor.storage != BG_CHW) {
        bool windowed = r->tensor.storage == BG_CBLOCK || r->tensor.channels >= lanes_of(r);
        row.fold.foreground =
            full_last(r, add_taps(r, first + step, step, r->plan->end_class - 1, ANY_PHASE));
        row.fold.background = add_picks(r, a, 0);
        if (windowed && step == 1)
            row.whole = add_taps(r, first, 1, classes, ANY_PHASE);
        row.first_search = scan->search_count;
        for (uint32_t c = 1; windowed && c < r->plan->end_class;)
            c = add_search(r, a, c);
        row.searches = scan->search_count - row.first_search;
    }
    PUSH(scan, rows, row_count, row);
}

static void add_rows(region *r) {
    bg_scan_plan *scan = r->scan;
    uint32_t per_cell = r->anchors_per_cell;
    r->first_row = scan->row_count;
    r->first_sieve = scan->sieve_count;
    for (uint32_t a = 0; a < per_cell; a++)
        add_row(r, a);
    /* With more anchors than a window has bytes, a row's own taps read nothing twice. */
    bool interleaved =
        r->plan->config.channel_order == BG_ANCHOR_MINOR && per_cell > 1 && per_cell < BG_WINDOW;
    for (uint32_t phase = 0; interleaved && r->tensor.storage != BG_CHW && phase < per_cell;
         phase++) {
        bg_fold sieve = {
            .foreground = full_last(
                r, add_taps(r, per_cell, 1, (r->plan->end_class - 1) * per_cell, (int)phase))};
        if (sieve.foreground.count == 0)
            continue;
        sieve.background = add_picks(r, phase, 1);
        for (uint32_t lane = 0; lane < lanes_of(r); lane++)
            sieve.anchors[lane] = (uint8_t)((phase + lane) % per_cell);
        PUSH(scan, sieves, sieve_count, sieve);
    }
    r->sieves = scan->sieve_count - r->first_sieve;
}

/* Adds `cells` cells from (y, x) on, which are equally spaced and have consecutive anchors. */
static void add_steps(const region *r, uint32_t y, uint32_t x, uint32_t cells) {
    const bg_tensor *t = &r->tensor;
    uint32_t per_cell = r->anchors_per_cell, size = r->scan->levels[r->level].conf_size;
    uint32_t elements = t->storage == BG_HWC ? t->stride : t->storage == BG_CHW ? 1 : BG_BLOCK;
    bg_step step = {
        .offset = (uint32_t)bg_tensor_offset(t, y, x, 0),
        .cell_step = elements * bg_element_width(r->element),
        .first_anchor = r->plan->levels[r->level].first_anchor + (y * t->width + x) * per_cell,
        .anchor_step = per_cell,
        .rows = r->sieves ? per_cell : 1,
        .first_sieve = r->first_sieve,
        .sieves = r->sieves,
    };
    /* Where a cell's rows share cache lines, few enough cells to find them still cached. */
    uint32_t most = t->storage == BG_HWC && step.rows < per_cell ? 32 : UINT32_MAX;
    for (; cells > 0; cells -= step.cells) {
        step.safe_cells = step.cells = BG_MIN(cells, most);
        while (t->storage == BG_HWC && step.safe_cells > 0 &&
               step.offset + (step.safe_cells - 1) * step.cell_step + BG_WINDOW > size)
            step.safe_cells--;
        for (uint32_t a = 0; a < per_cell; a += step.rows) {
            step.first_row = r->first_row + a;
            PUSH(r->scan, steps, step_count, step);
            r->scan->step_rows += step.rows;
            for (uint32_t i = 0; i < step.cells * step.rows; i++) {
                uint32_t cell = i / step.rows, row = i % step.rows;
                bg_anchor *anchor = &r->scan->anchors[step.first_anchor + cell * per_cell + row];
                anchor->cell = step.offset + cell * step.cell_step;
                anchor->row = step.first_row + row;
                anchor->level = (uint8_t)r->level;
            }
            step.first_anchor += step.rows;
        }
        step.offset += step.cells * step.cell_step;
        step.first_anchor += (step.cells - 1) * per_cell;
    }
}

/* Unpadded hwc with each anchor's classes together is one long list of rows. */
static void flatten(region *r) {
    bg_tensor *t = &r->tensor;
    if (t->storage != BG_HWC || t->stride != t->channels ||
        r->plan->config.channel_order != BG_ANCHOR_MAJOR)
        return;
    t->tile_width = t->width = t->width * r->anchors_per_cell;
    t->tile_channels = t->stride = t->channels = r->plan->info.classes;
    r->anchors_per_cell = 1;
}

static void add_regions(region whole) {
    const bg_tensor *t = &whole.tensor;
    region by_size[2][2] = {0}; /* by whether the tile is cut short below, and on the right */
    for (uint32_t y = 0; y < t->height; y += t->tile_height)
        for (uint32_t x = 0; x < t->width; x += t->tile_width) {
            uint32_t height = BG_MIN(t->tile_height, t->height - y),
                     width = BG_MIN(t->tile_width, t->width - x);
            region *r = &by_size[height < t->tile_height][width < t->tile_width];
            if (!r->scan) {
                *r = whole;
                r->y = y;
                r->x = x;
                add_rows(r);
            }
            uint32_t lines = width == t->width ? height : 1;
            for (uint32_t line = 0; line < height; line += lines)
                add_steps(r, y + line, x, lines * width);
        }
}

static void describe_boxes(bg_scan_plan *scan, const bg_plan *plan, const bg_plan_level *level) {
    const bg_tensor *loc = &level->heads[BG_LOC].readable;
    const bg_element element = bg_tensor_element(loc);
    for (uint32_t i = 0; i < loc->height * loc->width * level->anchors_per_cell; i++) {
        const uint32_t cell = i / level->anchors_per_cell, a = i % level->anchors_per_cell;
        bg_anchor *anchor = &scan->anchors[level->first_anchor + i];
        anchor->prior = plan->priors[level->first_anchor + i];
        anchor->loc = (uint8_t)element;
        anchor->loc_scale = element <= BG_U8 ? loc->scale : 0;
        anchor->loc_zero_point = (int16_t)loc->zero_point;
        for (int k = 0; k < 4; k++)
            anchor->offsets[k] = (uint32_t)bg_tensor_offset(
                loc, cell / loc->width, cell % loc->width,
                bg_channel(plan, level->anchors_per_cell, 4, a, level->coder.place_of[k]));
    }
}

static void add_level(bg_scan_plan *scan, const bg_plan *plan, uint32_t l) {
    const bg_plan_level *level = &plan->levels[l];
    region whole = {.scan = scan,
                    .plan = plan,
                    .tensor = level->heads[BG_CONF].readable,
                    .element = bg_tensor_element(&level->heads[BG_CONF].readable),
                    .level = l,
                    .anchors_per_cell = level->anchors_per_cell};
    scan->levels[l] = (bg_scan_level){.conf = whole.element,
                                      .first_step = scan->step_count,
                                      .conf_size = (uint32_t)bg_tensor_size(&whole.tensor)};
    flatten(&whole);
    add_regions(whole);
    scan->levels[l].steps = scan->step_count - scan->levels[l].first_step;
    describe_boxes(scan, plan, level);
}

bg_scan_plan *bg_scan_plan_create(const bg_plan *plan) {
    bg_scan_plan *scan = calloc(1, sizeof *scan);
    if (!scan)
        return NULL;
    scan->anchors = calloc(plan->info.anchors, sizeof *scan->anchors);
    scan->out_of_memory = !scan->anchors;
    /* Even an empty range of these must start from a real array. */
    PUSH(scan, taps, tap_count, (bg_tap){0});
    PUSH(scan, searches, search_count, (bg_search){0});
    for (uint32_t l = 0; l < plan->info.level_count && !scan->out_of_memory; l++)
        add_level(scan, plan, l);
    if (scan->out_of_memory || !bg_scan_plan_add_scores(scan, plan) ||
        !bg_scan_plan_add_sweep(scan, plan)) {
        bg_scan_plan_destroy(scan);
        return NULL;
    }

    return scan;
}

void bg_scan_plan_destroy(bg_scan_plan *scan) {
    if (!scan)
        return;
    for (int l = 0; l < BG_MAX_LEVELS; l++)
        free(scan->levels[l].terms);
    free(scan->anchors);
    free(scan->steps);
    free(scan->rows);
    free(scan->sieves);
    free(scan->searches);
    free(scan->roles);
    free(scan->taps);
    free(scan->offsets);
    free(scan);
}
