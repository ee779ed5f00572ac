#include "check/masks.h"

#include "base/error.h"
#include "kernels/model/geometry.h"

bg_masks *masks_new(bg_mask_grid grid, uint32_t count, uint32_t width, uint32_t height) {
    bg_masks *self = g_new(bg_masks, 1);
    *self = (bg_masks){.grid = grid,
                       .windows = g_new0(bg_mask_window, count + 1),
                       .pixels = g_malloc(1),
                       .width = width,
                       .height = height};
    return self;
}

void masks_free(bg_masks *self) {
    g_free(self->windows);
    g_free(self->pixels);
    g_free(self);
}

void masks_reserve(bg_masks *self, gsize size) {
    if (size > self->capacity) {
        self->pixels = g_realloc(self->pixels, size);
        self->capacity = size;
    }
}

static gsize size_of(bg_mask_window window) {
    return (gsize)window.width * window.height;
}

/* Gives mask `i` this window, with all of it outside the mask, and returns its pixels. */
static guint8 *add_window(bg_masks *self, guint i, bg_mask_window window) {
    window.offset = self->size;
    self->windows[i] = window;
    self->size += size_of(window);
    masks_reserve(self, self->size);
    return memset(self->pixels + window.offset, 0, size_of(window));
}

bg_masks *masks_copy(const bg_masks *from, uint32_t count) {
    bg_masks *self = masks_new(from->grid, count, from->width, from->height);
    for (guint i = 0; i < count; i++) {
        const bg_mask_window window = from->windows[i];
        memcpy(add_window(self, i, window), from->pixels + window.offset, size_of(window));
    }
    return self;
}

gboolean mask_has(const bg_masks *self, guint i, gint64 x, gint64 y) {
    const bg_mask_window *window = &self->windows[i];
    x -= window->x;
    y -= window->y;
    return x >= 0 && x < window->width && y >= 0 && y < window->height &&
           self->pixels[window->offset + (gsize)(y * window->width + x)];
}

gsize mask_shared_area(const bg_masks *self, guint i, const bg_masks *other, guint j) {
    const bg_mask_window *window = &self->windows[i];
    gsize area = 0;
    for (guint y = window->y; y < window->y + window->height; y++)
        for (guint x = window->x; x < window->x + window->width; x++)
            area += mask_has(self, i, x, y) && mask_has(other, j, x, y);
    return area;
}

gsize mask_area(const bg_masks *self, guint i) {
    return mask_shared_area(self, i, self, i);
}

json_t *mask_to_json(const bg_masks *self, guint i) {
    char usual[8192];
    const gsize length = bg_mask_to_coco(self, i, usual, sizeof usual);
    g_autofree char *longer = length < sizeof usual ? NULL : g_malloc(length + 1);
    if (longer)
        bg_mask_to_coco(self, i, longer, length + 1);
    return json_pack("{s:[i,i], s:s}", "size", self->height, self->width, "counts",
                     longer ? longer : usual);
}

/* Reads one of the numbers that bg_mask_to_coco() writes. */
static gboolean read_number(const char **text, gint64 *number) {
    *number = 0;
    for (int shift = 0; shift < 40; shift += 5) {
        const int digit = *(*text)++ - '0';
        if (digit < 0 || digit > 63)
            return FALSE;

        *number += (gint64)(digit & 31) << shift;
        if (!(digit & 32)) {
            *number -= digit & 16 ? (gint64)32 << shift : 0;
            return TRUE;
        }
    }
    return FALSE;
}

/* The lengths, which add up to `total`; or NULL. */
static GArray *read_runs(const char *text, gint64 total) {
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(gint64));
    while (*text) {
        gint64 run;
        if (!read_number(&text, &run))
            return NULL;
        run += runs->len > 2 ? g_array_index(runs, gint64, runs->len - 2) : 0;
        if (run < 0 || run > total)
            return NULL;

        total -= run;
        g_array_append_val(runs, run);
    }
    return total == 0 ? g_steal_pointer(&runs) : NULL;
}

/* The smallest window that holds the runs inside the mask, which are the odd ones. */
static bg_mask_window window_of_runs(const GArray *runs, guint height) {
    guint left = G_MAXUINT, right = 0, top = height, bottom = 0;
    for (guint r = 0, start = 0, end; r < runs->len; r++, start = end) {
        end = start + (guint)g_array_index(runs, gint64, r);
        if (r % 2 == 0 || end == start)
            continue;

        left = MIN(left, start / height);
        right = (end - 1) / height + 1;
        const gboolean wraps = right - start / height > 1;
        top = wraps ? 0 : MIN(top, start % height);
        bottom = wraps ? height : MAX(bottom, (end - 1) % height + 1);
    }
    return right ? (bg_mask_window){left, top, right - left, bottom - top, 0} : (bg_mask_window){0};
}

gboolean mask_from_json(bg_masks *self, guint i, const json_t *mask, GError **error) {
    const json_t *size = json_object_get(mask, "size");
    if (json_number_value(json_array_get(size, 0)) != self->height ||
        json_number_value(json_array_get(size, 1)) != self->width)
        return FAIL(error, "its \"size\" is not the prototype's [%u, %u]", self->height,
                    self->width);
    g_autoptr(GArray) runs =
        read_runs(json_text_at(mask, "counts"), (gint64)self->width * self->height);
    if (!runs)
        return FAIL(error, "its \"counts\" are not COCO's compressed run lengths for that size");

    const bg_mask_window window = window_of_runs(runs, self->height);
    if (self->size + size_of(window) > BG_MAX_FRAME_BYTES)
        return FAIL(error, "the frame's masks are past the limit of 256 MiB");

    guint8 *pixels = add_window(self, i, window);
    for (guint r = 0, start = 0, end; r < runs->len; r++, start = end) {
        end = start + (guint)g_array_index(runs, gint64, r);
        for (guint at = start; r % 2 && at < end; at++)
            pixels[(at % self->height - window.y) * window.width + at / self->height - window.x] =
                1;
    }
    return TRUE;
}

/* The place of a pixel's centre among the cells, whose own centres are whole numbers. */
static double place_of(guint pixel, guint pixels, float scale, float offset, guint cells) {
    const double place = ((pixel + 0.5) / pixels - offset) / scale * cells - 0.5;
    return CLAMP(place, 0, cells - 1);
}

static gboolean is_mostly_inside(const bg_masks *masks, guint i, double x, double y) {
    const gint64 left = (gint64)x, top = (gint64)y;
    const double right = x - (double)left, down = y - (double)top;
    double inside = 0;
    for (int row = 0; row < 2; row++)
        inside += (row ? down : 1 - down) * ((1 - right) * mask_has(masks, i, left, top + row) +
                                             right * mask_has(masks, i, left + 1, top + row));
    return inside > 0.5;
}

static bg_mask_window window_of_box(bg_box box, const bg_masks *grid) {
    const gint64 left = CLAMP(box.x, 0, (gint64)grid->width),
                 top = CLAMP(box.y, 0, (gint64)grid->height);
    const gint64 right = CLAMP((gint64)box.x + box.w, left, grid->width);
    const gint64 bottom = CLAMP((gint64)box.y + box.h, top, grid->height);
    return (bg_mask_window){(guint)left, (guint)top, (guint)(right - left), (guint)(bottom - top),
                            0};
}

bg_masks *masks_enlarged(const bg_detections *found, const bg_config *config,
                         const bg_frame *frame) {
    const bg_masks *cells = found->masks;
    bg_masks *self = masks_new(BG_AT_SOURCE, found->count, frame->image_width, frame->image_height);
    bg_mapping map;
    bg_mapping_of(config, frame, &map, NULL);

    for (guint i = 0; i < found->count; i++) {
        const bg_mask_window window = window_of_box(found->boxes[i], self);
        guint8 *pixel = add_window(self, i, window);
        for (guint y = window.y; y < window.y + window.height; y++) {
            const double down = place_of(y, self->height, map.scale_y, map.offset_y, cells->height);
            for (guint x = window.x; x < window.x + window.width; x++)
                *pixel++ = (guint8)is_mostly_inside(
                    cells, i, place_of(x, self->width, map.scale_x, map.offset_x, cells->width),
                    down);
        }
    }
    return self;
}
