boxgate_part(replay USES runtime check samples)

add_library(boxgate_replay_main OBJECT program/main.c program/footprint.c program/metrics.c)
target_link_libraries(boxgate_replay_main PUBLIC boxgate_replay boxgate_trace)
add_library(boxgate_instruments OBJECT program/instruments.c program/allocations.c program/costs.c
            program/functions.c program/python_calls.c program/sampler.c)
target_link_libraries(boxgate_instruments PRIVATE boxgate_replay)
# For the unwinder. A bundle must not bring a libgcc_s, since a C++ provider needs the machine's own.
target_link_options(boxgate_instruments INTERFACE -static-libgcc)

boxgate_program(perf_ssd_mobilenet_boxdecode_test libexec/boxgate
                SOURCES program/no_instruments.c LIBS boxgate_replay_main)
boxgate_program(perf_ssd_mobilenet_boxdecode_instrumented libexec/boxgate
                LIBS boxgate_replay_main boxgate_instruments boxgate_runtime_instrumented)
