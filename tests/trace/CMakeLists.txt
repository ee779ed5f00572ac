add_library(deaf_tracepoints MODULE deaf/deaf.c)
target_link_libraries(deaf_tracepoints PRIVATE boxgate_headers)
