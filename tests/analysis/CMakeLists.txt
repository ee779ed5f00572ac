# The instrumented scenario, with its probes routed through a function that can stall.
add_executable(planted_scenario planted/planted.c)
target_link_libraries(planted_scenario PRIVATE
  boxgate_replay_main boxgate_instruments boxgate_runtime_instrumented)
target_link_options(planted_scenario PRIVATE LINKER:--wrap=bg_probe)

# Providers with a hiccup on every 40th frame, as tests/analysis/providers/FUNCTION.so.
foreach(function rebuild_cache rebuild_huge_cache append_to_log poll_device await_device sort_tracks)
  add_library(hiccup_${function} MODULE planted/every_40th.c)
  target_link_libraries(hiccup_${function} PRIVATE boxgate::static Threads::Threads)
  target_compile_definitions(hiccup_${function} PRIVATE HICCUP=${function})
  set_target_properties(hiccup_${function} PROPERTIES PREFIX "" OUTPUT_NAME ${function}
    LIBRARY_OUTPUT_DIRECTORY providers)
endforeach()

add_library(coarse_cpu_clock MODULE planted/coarse_cpu_clock.c)
