/* A block for the rows of a run whose length is not known beforehand. It grows without copying and
 * without the allocator, which a subject shares, and only the pages that are written take memory.
 */
#ifndef BOXGATE_SAMPLES_PAGES_H
#define BOXGATE_SAMPLES_PAGES_H

#include <glib.h>

/* Empty when zeroed. */
typedef struct {
    void *data;
    gsize size;
} pages;

/* Makes room for `size` bytes, which may move `data`. FALSE if there is no memory. */
gboolean pages_reserve(pages *self, gsize size);
void pages_clear(pages *self);

#endif
