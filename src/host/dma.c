#include "host/dma.h"

#include "base/error.h"
#include "base/files.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEAPS "/dev/dma_heap"
#define UDMABUF "/dev/udmabuf"

GStrv dma_devices(void) {
    g_autoptr(GStrvBuilder) devices = g_strv_builder_new();
    g_auto(GStrv) heaps = file_list(HEAPS, "", NULL);
    for (char **heap = heaps; heap && *heap; heap++) {
        g_autofree char *path = g_build_filename(HEAPS, *heap, NULL);
        g_strv_builder_add(devices, path);
    }

    if (g_file_test(UDMABUF, G_FILE_TEST_EXISTS))
        g_strv_builder_add(devices, UDMABUF);
    return g_strv_builder_end(devices);
}

/* Only a listed allocator is opened: another device might give the same request another meaning. */
static gboolean check_device(const char *device, GError **error) {
    g_auto(GStrv) devices = dma_devices();
    if (g_strv_contains((const char *const *)devices, device))
        return TRUE;
    if (!*devices)
        return FAIL(error, "this machine has no dma-buf allocator: neither a heap in " HEAPS
                           " nor " UDMABUF " (try `modprobe udmabuf`)");

    g_autofree char *names = g_strjoinv(", ", devices);
    return FAIL(error, "that is no dma-buf allocator; this machine has %s", names);
}

static void close_keeping_errno(int fd) {
    const int cause = errno;
    close(fd);
    errno = cause;
}

/* The next two give a dma-buf, or -1 with errno set. */
static int allocate_from_heap(int heap, gsize size) {
    struct dma_heap_allocation_data request = {.len = size, .fd_flags = O_RDWR | O_CLOEXEC};
    return ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request) == 0 ? (int)request.fd : -1;
}

/* udmabuf has no memory of its own. It wraps the pages of a memfd that cannot shrink. */
static int allocate_from_udmabuf(int udmabuf, gsize size) {
    const int pages = memfd_create("boxgate-input", MFD_ALLOW_SEALING | MFD_CLOEXEC);
    if (pages < 0)
        return -1;

    struct udmabuf_create request = {.memfd = pages, .flags = UDMABUF_FLAGS_CLOEXEC, .size = size};
    int fd = -1;
    if (ftruncate(pages, (off_t)size) == 0 && fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        fd = ioctl(udmabuf, UDMABUF_CREATE, &request);
    close_keeping_errno(pages);
    return fd;
}

static gboolean allocate_dma_buf(input_buffer *self, const char *device, GError **error) {
    if (!check_device(device, error))
        return FALSE;
    const int allocator = open(device, O_RDONLY | O_CLOEXEC);
    if (allocator < 0 && errno == EACCES)
        return FAIL(error, "this user may not open it; join the group that `ls -l %s` shows",
                    device);
    if (allocator < 0)
        return FAIL_ERRNO(error, "it cannot be opened");

    self->fd = g_str_equal(device, UDMABUF) ? allocate_from_udmabuf(allocator, self->size)
                                            : allocate_from_heap(allocator, self->size);
    close_keeping_errno(allocator);
    return self->fd >= 0 || FAIL(error, "it gave no dma-buf of %zu bytes (%s); try fewer --streams",
                                 self->size, g_strerror(errno));
}

gboolean input_buffer_create(input_buffer *self, const char *device, gsize size, GError **error) {
    const gsize page = (gsize)getpagesize();
    *self = (input_buffer){.size = (MAX(size, 1) + page - 1) / page * page, .fd = -1};
    if (device && !allocate_dma_buf(self, device, error)) {
        g_prefix_error(error, "--input-memory %s: ", device);
        return FALSE;
    }

    void *data = mmap(NULL, self->size, PROT_READ | PROT_WRITE,
                      device ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, self->fd, 0);
    if (data == MAP_FAILED) {
        if (device)
            close_keeping_errno(self->fd);
        return FAIL_ERRNO(error, "an input buffer cannot be mapped");
    }

    self->data = data;
    return TRUE;
}

void input_buffer_clear(input_buffer *self) {
    if (!self->data)
        return;

    munmap(g_steal_pointer(&self->data), self->size);
    if (self->fd >= 0)
        close(self->fd);
}

static gboolean synchronise(const input_buffer *self, guint64 edge, GError **error) {
    struct dma_buf_sync request = {edge | DMA_BUF_SYNC_WRITE};
    while (self->fd >= 0 && ioctl(self->fd, DMA_BUF_IOCTL_SYNC, &request) != 0)
        if (errno != EINTR && errno != EAGAIN)
            return FAIL_ERRNO(error, "a dma-buf cannot be synchronised");
    return TRUE;
}

gboolean input_buffer_begin_write(const input_buffer *self, GError **error) {
    return synchronise(self, DMA_BUF_SYNC_START, error);
}

gboolean input_buffer_end_write(const input_buffer *self, GError **error) {
    return synchronise(self, DMA_BUF_SYNC_END, error);
}
