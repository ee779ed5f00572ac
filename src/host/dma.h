/* Memory that frames arrive in: dma-bufs from the kernel's allocators, or ordinary pages. */
#ifndef BOXGATE_HOST_DMA_H
#define BOXGATE_HOST_DMA_H

#include <glib.h>

typedef struct {
    guint8 *data; /* aligned to a page; NULL if there is no buffer */
    gsize size;
    int fd; /* the dma-buf, or -1 for ordinary memory */
} input_buffer;

/* The allocators of this machine: each dma-heap, then /dev/udmabuf. */
GStrv dma_devices(void);

/* Maps `size` bytes of a new dma-buf from `device`, or of ordinary memory if that is NULL. */
gboolean input_buffer_create(input_buffer *self, const char *device, gsize size, GError **error);
void input_buffer_clear(input_buffer *self);

/* A CPU writes to a dma-buf only between these two. They do nothing to ordinary memory. */
gboolean input_buffer_begin_write(const input_buffer *self, GError **error);
gboolean input_buffer_end_write(const input_buffer *self, GError **error);

#endif
