# An SDK such as Neat's selects its cross compiler by exporting CC and CFLAGS. CMake then takes the
# build for a native one, and would choose kernels and name packages for this machine. So the
# compiler is asked what it builds for.

include(CheckSymbolExists)
foreach(processor x86_64 aarch64)
  check_symbol_exists(__${processor}__ "" BOXGATE_TARGETS_${processor})
  if(BOXGATE_TARGETS_${processor} AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL processor)
    set(CMAKE_SYSTEM_PROCESSOR ${processor})
    set(CMAKE_CROSSCOMPILING TRUE)
  endif()
endforeach()

# Where the target's libraries are: empty for this machine's own.
set(BOXGATE_TARGET_ROOT "${CMAKE_SYSROOT}")
if(NOT CMAKE_SYSROOT AND CMAKE_CROSSCOMPILING)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
  execute_process(COMMAND "${CMAKE_C_COMPILER}" ${flags} -print-sysroot
                  OUTPUT_VARIABLE BOXGATE_TARGET_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
