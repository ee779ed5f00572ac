boxgate_part(kernels LIBS m)
file(GLOB step_sources CONFIGURE_DEPENDS model/*.c reference/*.c fast/*.c selection/*.c selection/*/*.c
     wire/*.c reading/*.c extras/*.c extras/masks/*.c extras/rotated/*.c)
target_sources(boxgate_kernels PRIVATE ${step_sources})

# The one pass that checks make over a whole frame.
set_source_files_properties(reading/survey.c PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math")

# A sanitizer sees the workspace as one buffer, so only the assertions guard the arrays within it.
if(CMAKE_C_FLAGS MATCHES "sanitize")
  target_compile_options(boxgate_kernels PRIVATE -UNDEBUG)
endif()

# Each instruction set compiles the fast path over its own primitives.
# -fno-trapping-math changes no value; it lets loops with comparisons become vector code.
set(BOXGATE_KERNEL_OPTIMISATION -O3 CACHE STRING "The optimisation level of the vector kernels")
function(add_instruction_set name)
  file(GLOB sources isa/${name}.c extras/isa/${name}.c)
  target_sources(boxgate_kernels PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES
    COMPILE_OPTIONS "${BOXGATE_KERNEL_OPTIMISATION};-fopenmp-simd;-fno-trapping-math;${ARGN}")
endfunction()

add_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mf16c) # every CPU with AVX2 has F16C
  add_instruction_set(avx512 -mavx512bw -mavx512dq -mavx512vl -mbmi -mbmi2 -mpopcnt
                      -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_instruction_set(neon)
endif()
