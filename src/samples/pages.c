#include "samples/pages.h"

#include <sys/mman.h>

enum { STEP = 1 << 20 };

gboolean pages_reserve(pages *self, gsize size) {
    if (size <= self->size)
        return TRUE;

    const gsize larger = (size + size / 4) / STEP * STEP + STEP;
    void *data =
        self->data ? mremap(self->data, self->size, larger, MREMAP_MAYMOVE)
                   : mmap(NULL, larger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return FALSE;

    /* A huge page would take 2 MiB at once, and those would count as the subject's. */
    madvise(data, larger, MADV_NOHUGEPAGE);
    *self = (pages){data, larger};
    return TRUE;
}

void pages_clear(pages *self) {
    if (self->data)
        munmap(self->data, self->size);
    *self = (pages){0};
}
