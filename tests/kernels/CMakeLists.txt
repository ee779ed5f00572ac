# The AVX-512 kernel is checked on every x86 machine, with SIMDe supplying its intrinsics.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_C_FLAGS MATCHES "sanitize|coverage")
  add_library(avx512_emulated OBJECT "${PROJECT_SOURCE_DIR}/kernels/isa/avx512.c")
  target_link_libraries(avx512_emulated PRIVATE boxgate_headers)
  target_include_directories(avx512_emulated SYSTEM PRIVATE simde)
  # Inlined, SIMDe's loops take minutes to compile.
  target_compile_definitions(avx512_emulated PRIVATE SIMDE_NO_INLINE "BG_INLINE=static inline"
                             bg_kernel_avx512=emulated_avx512)
  target_compile_options(avx512_emulated PRIVATE -O1 -UNDEBUG -fopenmp-simd -Wno-psabi)
  set_target_properties(avx512_emulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  foreach(test kernels_differential kernels_faults)
    target_link_libraries(${test} PRIVATE avx512_emulated)
  endforeach()
endif()
