boxgate_part(runtime USES kernels LIBS Threads::Threads EXCEPT probes.c)

# The same sources with their probes compiled in. As objects they are linked ahead of the library.
add_library(boxgate_runtime_instrumented OBJECT EXCLUDE_FROM_ALL probes.c runner.c scheduler.c)
target_link_libraries(boxgate_runtime_instrumented PRIVATE boxgate_headers)
target_compile_definitions(boxgate_runtime_instrumented PRIVATE BOXGATE_INSTRUMENTED)
