/* Stands in for the compiler's header, so that the AVX-512 kernel runs on a CPU that lacks it. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
