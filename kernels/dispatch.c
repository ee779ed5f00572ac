/* Which kernels this build has, and which of them this CPU can run. */
#include "kernels/extras/extras.h"
#include "kernels/fail.h"

#include <stdio.h>

/* Slowest first, and each needing all that the one before it needs. */
static const bg_kernel *kernel_at(size_t index) {
    const bg_kernel *usable[4] = {&bg_kernel_reference, &bg_kernel_portable};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        usable[2] = &bg_kernel_avx2;
    if (usable[2] && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        usable[3] = &bg_kernel_avx512;
#elif defined(__aarch64__)
    usable[2] = &bg_kernel_neon;
#endif
    return index < sizeof usable / sizeof *usable ? usable[index] : NULL;
}

const bg_extras_kernel *bg_extras_kernel_of(const bg_kernel *kernel) {
#if defined(__x86_64__)
    if (kernel == &bg_kernel_avx2 || kernel == &bg_kernel_avx512)
        return &bg_extras_avx2;
#elif defined(__aarch64__)
    if (kernel == &bg_kernel_neon)
        return &bg_extras_neon;
#endif
    return kernel == &bg_kernel_reference ? &bg_extras_reference : &bg_extras_portable;
}

const char *bg_kernel_at(size_t index) {
    const bg_kernel *kernel = kernel_at(index);
    return kernel ? kernel->name : NULL;
}

bg_status bg_kernel_select(const char *name, const bg_kernel **kernel, bg_error *error) {
    bool fastest = !name || strcmp(name, "auto") == 0;
    char names[128] = "auto";
    for (size_t i = 0; kernel_at(i); i++) {
        *kernel = kernel_at(i);
        if (fastest ? !kernel_at(i + 1) : strcmp(name, (*kernel)->name) == 0)
            return BG_OK;
        snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", (*kernel)->name);
    }
    return BG_FAIL(error, BG_ERROR_UNSUPPORTED, "this CPU has no kernel '%.40s'; it has %s", name,
                   names);
}
