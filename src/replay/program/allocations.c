/* Counts allocations by standing in front of the C library's allocator. */
#include "replay/program/allocations.h"

#include <boxgate/status.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_ullong calls, bytes;

gint64 allocations_so_far(void) {
    return (gint64)calls;
}

gint64 allocated_bytes_so_far(void) {
    return (gint64)bytes;
}

static void count(size_t size) {
    calls++;
    bytes += size;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

/* A sanitizer is the allocator, and calls this. */
BG_API void __sanitizer_malloc_hook(void *block, size_t size);
void __sanitizer_malloc_hook(G_GNUC_UNUSED void *block, size_t size) {
    count(size);
}

#else

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

BG_API void *malloc(size_t size) {
    count(size);
    return __libc_malloc(size);
}

BG_API void *calloc(size_t nmemb, size_t size) {
    count(nmemb * size);
    return __libc_calloc(nmemb, size);
}

BG_API void *realloc(void *ptr, size_t size) {
    count(size);
    return __libc_realloc(ptr, size);
}

BG_API void *aligned_alloc(size_t alignment, size_t size) {
    count(size);
    return __libc_memalign(alignment, size);
}

BG_API int posix_memalign(void **memptr, size_t alignment, size_t size) {
    *memptr = aligned_alloc(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

#endif
