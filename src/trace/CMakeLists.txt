pkg_check_modules(LTTNG_UST REQUIRED IMPORTED_TARGET lttng-ust)
pkg_check_modules(LTTNG_CTL REQUIRED IMPORTED_TARGET lttng-ctl)
pkg_check_modules(BABELTRACE REQUIRED IMPORTED_TARGET babeltrace2)

# Neither LTTng nor babeltrace2 is linked into boxgate or a scenario: see trace.h.
boxgate_part(trace USES samples LIBS ${CMAKE_DL_LIBS})

boxgate_program(boxgate-trace-recorder libexec/boxgate SOURCES recorder/main.c
                LIBS boxgate_base PkgConfig::LTTNG_CTL)
boxgate_program(boxgate-trace-reader libexec/boxgate
                SOURCES reader/main.c reader/extraction.c reader/fields.c reader/pairing.c
                LIBS boxgate_trace PkgConfig::BABELTRACE)

add_library(tracepoints MODULE module/tracepoints.c)
target_link_libraries(tracepoints PRIVATE boxgate_headers PkgConfig::LTTNG_UST ${CMAKE_DL_LIBS})
set_target_properties(tracepoints PROPERTIES PREFIX "" INSTALL_RPATH "$ORIGIN/../../lib/boxgate"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/boxgate")
install(TARGETS tracepoints LIBRARY DESTINATION libexec/boxgate)
