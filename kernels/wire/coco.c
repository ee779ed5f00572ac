/* COCO's run lengths. They go down each column in turn, and begin with a run outside the mask. */
#include "kernels/numeric.h"
#include "kernels/wire/checks.h"

typedef struct {
    char *text;
    size_t size, length;
    uint64_t start;    /* of the run that is open, in pixels from the grid's first */
    size_t runs;       /* that have ended; an odd number means that the open one is inside */
    int64_t latest[2]; /* the last run outside the mask, and the last inside */
} encoder;

static void put(encoder *e, char character) {
    if (e->length + 1 < e->size)
        e->text[e->length] = character;
    e->length++;
}

/* From the fourth run on, a run is given as its difference from the last of its kind. A number is
 * signed, with five bits in each character, lowest first. A sixth bit says that more follow. */
static void end_run(encoder *e, uint64_t end) {
    const int64_t run = (int64_t)(end - e->start);
    int64_t rest = e->runs > 2 ? run - e->latest[e->runs % 2] : run;
    e->latest[e->runs++ % 2] = run;
    e->start = end;

    for (bool more = true; more;) {
        const int digit = (int)(rest & 31);
        rest >>= 5;
        more = rest != (digit & 16 ? -1 : 0);
        put(e, (char)('0' + digit + 32 * more));
    }
}

/* A column of the window, whose first pixel is number `first` of the grid. */
static void add_column(encoder *e, const uint8_t *column, bg_mask_window window, uint64_t first) {
    bool inside = e->runs % 2;
    for (uint32_t y = 0; y < window.height; y++, column += window.width)
        if ((*column != 0) != inside) {
            end_run(e, first + y);
            inside = !inside;
        }
}

size_t bg_mask_to_coco(const bg_masks *masks, uint32_t index, char *text, size_t size) {
    if (size > 0)
        *text = '\0';
    if (!masks || !masks->windows || !bg_window_fits(masks, &masks->windows[index]))
        return 0;

    const bg_mask_window window = masks->windows[index];
    const uint64_t all = (uint64_t)masks->width * masks->height;
    encoder e = {.text = text, .size = size};
    for (uint32_t x = 0; x < window.width && window.height > 0; x++) {
        const uint64_t first = (uint64_t)(window.x + x) * masks->height + window.y;
        add_column(&e, masks->pixels + window.offset + x, window, first);

        const bool goes_on = window.height == masks->height && x + 1 < window.width;
        if (e.runs % 2 && !goes_on)
            end_run(&e, first + window.height);
    }
    if (e.start < all || e.runs == 0)
        end_run(&e, all);

    if (size > 0)
        text[BG_MIN(e.length, size - 1)] = '\0';
    return e.length;
}
