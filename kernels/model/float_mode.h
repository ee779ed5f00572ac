/* The default floating-point mode, whatever the caller's is. With traps on, ordinary logits would
 * raise SIGFPE; flushing to zero or another rounding would change the published bytes.
 *
 * A compiler may move arithmetic past a change of mode, but not a call that it cannot see into. So
 * what lies between the two calls below is one call of a BG_IN_DEFAULT_MODE function. */
#ifndef BOXGATE_KERNELS_MODEL_FLOAT_MODE_H
#define BOXGATE_KERNELS_MODEL_FLOAT_MODE_H

#include "kernels/numeric.h"

#define BG_IN_DEFAULT_MODE __attribute__((noinline))

/* <fenv.h> takes a few hundred cycles on x86, as it handles the x87 unit too. The register costs
 * next to nothing to read, and is written only for a caller who has changed it. */
#if defined(__x86_64__) || defined(__aarch64__)

typedef uint64_t bg_float_mode;

#if defined(__x86_64__)
enum { BG_DEFAULT_MODE = 0x1f80, BG_STICKY_FLAGS = 0x3f };

BG_INLINE bg_float_mode bg_float_mode_get(void) {
    return __builtin_ia32_stmxcsr();
}

BG_INLINE void bg_float_mode_set(bg_float_mode mode) {
    __builtin_ia32_ldmxcsr((unsigned)mode);
}
#else
enum { BG_DEFAULT_MODE = 0, BG_STICKY_FLAGS = 0 };

BG_INLINE bg_float_mode bg_float_mode_get(void) {
    bg_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

BG_INLINE void bg_float_mode_set(bg_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#endif

BG_INLINE bg_float_mode bg_float_mode_enter(void) {
    const bg_float_mode callers = bg_float_mode_get();
    if ((callers & ~(bg_float_mode)BG_STICKY_FLAGS) != BG_DEFAULT_MODE)
        bg_float_mode_set(BG_DEFAULT_MODE);
    return callers;
}

BG_INLINE void bg_float_mode_leave(bg_float_mode callers) {
    if ((callers & ~(bg_float_mode)BG_STICKY_FLAGS) != BG_DEFAULT_MODE)
        bg_float_mode_set(callers);
}

#else

#include <fenv.h>

typedef fenv_t bg_float_mode;

BG_INLINE bg_float_mode bg_float_mode_enter(void) {
    bg_float_mode callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

BG_INLINE void bg_float_mode_leave(bg_float_mode callers) {
    fesetenv(&callers);
}

#endif
#endif
