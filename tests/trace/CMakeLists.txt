add_library(deaf_tracepoints MODULE deaf/deaf.c)
target_link_libraries(deaf_tracepoints PRIVATE boxgate_headers)

# The test stands in for liblttng-ust, so it takes only the headers.
get_target_property(module_sources tracepoints SOURCES)
list(TRANSFORM module_sources PREPEND "${PROJECT_SOURCE_DIR}/src/trace/")
target_sources(trace_packed_probe PRIVATE ${module_sources})
target_include_directories(trace_packed_probe SYSTEM PRIVATE ${LTTNG_UST_INCLUDE_DIRS})
