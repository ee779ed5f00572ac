/* From a detection's plane to the bytes of its mask.
 *
 * At the source's size, a window is drawn in strips of STRIP columns. A band is the rows of pixels
 * between two rows of cells. Where a strip's cells have one sign in both, its part of the band is
 * all inside or all outside, so only the mask's outline is interpolated. */
#ifndef BOXGATE_KERNELS_EXTRAS_MASKS_PIXELS_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_MASKS_PIXELS_TMPL_H

#include "kernels/extras/masks/plane_tmpl.h"

enum { STRIP = 32 };

typedef enum { SOME_INSIDE = 1, SOME_OUTSIDE = 2 } cell_signs;

typedef struct {
    uint32_t count;                      /* of columns; under STRIP only in a narrower window */
    int32_t lefts[STRIP], rights[STRIP]; /* each column's two cells, within a row of the plane */
    float shares[STRIP];
} strip;

BG_INLINE void find_strip(const bg_mask_job *job, uint32_t column, strip *s) {
    s->count = BG_MIN(job->window.width, STRIP);
    const bg_mask_axis axis = job->x;
    const int32_t first = (int32_t)(job->window.x + column), last = first + (int32_t)s->count - 1;
    const int32_t first_cell = (int32_t)job->cells.x;
#pragma omp simd
    for (int32_t i = 0; i < STRIP; i++) {
        const float place =
            bg_mask_place(BG_MIN(first + i, last), axis.scale, axis.offset, axis.last);
        const int32_t cell = (int32_t)place;
        s->lefts[i] = cell - first_cell;
        s->rights[i] = BG_MIN(cell + 1, axis.last) - first_cell;
        s->shares[i] = place - (float)cell;
    }
}

BG_INLINE cell_signs signs_of(const strip *s, const float *row) {
    const int32_t first = s->lefts[0], end = s->rights[STRIP - 1] + 1;
    int32_t inside = 0;
    for (int32_t i = first; i < end; i++)
        inside += row[i] > 0;
    return (inside > 0 ? SOME_INSIDE : 0) | (inside < end - first ? SOME_OUTSIDE : 0);
}

/* Unless the image is smaller than the prototype, one vector holds the cells of FLOATS pixels. */
BG_INLINE void blend_across(const strip *s, const float *row, float *restrict values) {
    for (size_t i = 0; i < STRIP; i += FLOATS) {
        const int32_t first = s->lefts[i];
        if (s->rights[i + FLOATS - 1] - first >= FLOATS) {
            for (size_t j = i; j < i + FLOATS; j++)
                values[j] = bg_blend(row[s->lefts[j]], row[s->rights[j]], s->shares[j]);
            continue;
        }

        const floats left = pick(row + first, (words)load_floats(s->lefts + i) - first);
        const floats right = pick(row + first, (words)load_floats(s->rights + i) - first);
        const floats shares = load_floats(s->shares + i);
        store_floats(values + i, left * (1 - shares) + right * shares);
    }
}

BG_INLINE void store_strip(uint8_t *to, const uint8_t bytes[STRIP], size_t count) {
    if (count == STRIP)
        memcpy(to, bytes, STRIP);
    else
        memcpy(to, bytes, count);
}

/* Sets starts[b] to the window's first row in band b or a later one. Band b is below the plane's
 * row b. */
BG_INLINE void find_bands(const bg_mask_job *job, uint32_t *starts) {
    uint32_t band = 0;
    for (uint32_t y = 0; y < job->window.height; y++)
        while (band + job->cells.y <= (uint32_t)bg_place_on(job->y, job->window.y + y))
            starts[band++] = y;
    while (band <= job->cells.height)
        starts[band++] = job->window.height;
}

/* Draws what is inside the mask. The rest is zero already. */
BG_INLINE void draw_strip(const bg_mask_job *job, const float *plane, const uint32_t *starts,
                          const strip *s, uint8_t *pixels) {
    const size_t width = job->window.width;
    float blended[2][STRIP];
    uint32_t blended_until = 0; /* 1 + the last row of the plane that is in blended[row % 2] */
    uint8_t bytes[STRIP];

    cell_signs above = signs_of(s, plane), below;
    for (uint32_t band = 0; band < job->cells.height; band++, above = below) {
        const uint32_t next = BG_MIN(band + 1, job->cells.height - 1);
        below = signs_of(s, plane + (size_t)next * job->cells.width);
        if ((above | below) == SOME_OUTSIDE || starts[band] == starts[band + 1])
            continue;

        if ((above | below) == SOME_INSIDE) {
            memset(bytes, 1, sizeof bytes);
            for (size_t y = starts[band]; y < starts[band + 1]; y++)
                store_strip(pixels + y * width, bytes, s->count);
            continue;
        }

        for (uint32_t row = BG_MAX(band, blended_until); row <= next; row++)
            blend_across(s, plane + (size_t)row * job->cells.width, blended[row % 2]);
        blended_until = next + 1;

        const float *top = blended[band % 2], *bottom = blended[next % 2];
        for (uint32_t y = starts[band]; y < starts[band + 1]; y++) {
            const float share =
                bg_place_on(job->y, job->window.y + y) - (float)(job->cells.y + band);
#pragma omp simd simdlen(32)
            for (size_t i = 0; i < STRIP; i++)
                bytes[i] = bg_blend(top[i], bottom[i], share) > 0;
            store_strip(pixels + y * width, bytes, s->count);
        }
    }
}

static void draw_at_source(const bg_mask_job *job, float *plane, uint8_t *pixels) {
    const size_t cells = (size_t)job->cells.width * job->cells.height;
#pragma omp simd
    for (size_t i = 0; i < cells; i++)
        plane[i] = bg_tamed(plane[i]);

    uint32_t starts[BG_MAX_PROTOTYPE_SIDE + 1];
    find_bands(job, starts);
    memset(pixels, 0, (size_t)job->window.width * job->window.height);

    /* The last strip overlaps the one before it. */
    const uint32_t last = job->window.width - BG_MIN(job->window.width, STRIP);
    for (uint32_t done = 0; done < job->window.width; done += STRIP) {
        const uint32_t column = BG_MIN(done, last);
        strip s;
        find_strip(job, column, &s);
        draw_strip(job, plane, starts, &s, pixels + column);
    }
}

static void draw_mask(const bg_extras_work *work, const bg_mask_job *job,
                      uint8_t *restrict pixels) {
    find_plane(work, job);
    if (job->grid == BG_AT_SOURCE) {
        draw_at_source(job, work->plane, pixels);
        return;
    }

    const float *plane = work->plane;
    const size_t cells = (size_t)job->cells.width * job->cells.height;
#pragma omp simd
    for (size_t i = 0; i < cells; i++)
        pixels[i] = plane[i] > 0;
}

#endif
