#include "host/cache.h"

#include "kernels/model/plan.h"

enum { LINE = 64 };

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>

/* The older clflush waits for each line, which makes it many times slower. */
static bool has_clflushopt;

/* Asked once, because cpuid leaves a virtual machine for tens of microseconds. */
__attribute__((constructor)) static void find_clflushopt(void) {
    unsigned a, b, c, d;
    has_clflushopt = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT);
}

__attribute__((target("clflushopt"))) void cache_evict(const void *data, size_t size) {
    for (char *line = (char *)data - (uintptr_t)data % LINE; line < (const char *)data + size;
         line += LINE)
        if (has_clflushopt)
            _mm_clflushopt(line);
        else
            _mm_clflush(line);
    _mm_mfence();
}
#elif defined(__aarch64__)
void cache_evict(const void *data, size_t size) {
    for (const char *line = (const char *)data - (uintptr_t)data % LINE;
         line < (const char *)data + size; line += LINE)
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb sy" : : : "memory");
}
#else
#error "boxgate measures cold input, and knows how to evict it only on x86-64 and AArch64"
#endif

cache_reader *cache_read_floor(void) {
    const bg_kernel *fastest = NULL;
    bg_kernel_select(NULL, &fastest, NULL);
    return fastest->read;
}
