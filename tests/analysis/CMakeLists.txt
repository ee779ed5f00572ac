# The instrumented scenario, with its probes routed through a function that can stall.
add_executable(planted_scenario planted/planted.c)
target_link_libraries(planted_scenario PRIVATE
  boxgate_replay_main boxgate_instruments boxgate_runtime_instrumented)
target_link_options(planted_scenario PRIVATE LINKER:--wrap=bg_probe)
