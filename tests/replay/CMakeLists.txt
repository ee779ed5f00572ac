# Providers with the habits of provider.c, as tests/replay/providers/NAME.so, and a coarse clock.
foreach(habit remembering hungry slow_to_start yielding working sleeping dozing allocating realtime
              rounding nan infinite)
  add_library(habit_${habit} MODULE faults/provider.c)
  target_link_libraries(habit_${habit} PRIVATE boxgate::static m)
  target_compile_definitions(habit_${habit} PRIVATE HABIT="${habit}")
  set_target_properties(habit_${habit} PROPERTIES PREFIX "" OUTPUT_NAME ${habit}
    LIBRARY_OUTPUT_DIRECTORY providers)
endforeach()

add_library(coarse_clock MODULE faults/coarse_clock.c)

add_executable(alternating_scenario faults/alternating_meter.c
               "${PROJECT_SOURCE_DIR}/src/replay/program/no_instruments.c")
target_link_libraries(alternating_scenario PRIVATE boxgate_replay_main)
target_link_options(alternating_scenario PRIVATE LINKER:--wrap=meter_start,--wrap=meter_stop)

# One provider for each way to behave, in the same folder.
foreach(behaviour right crash hang wrong stale silent refuse fail ties slow steady drifting crowded
                  five_percent future)
  add_library(provider_${behaviour} MODULE provider/provider.c)
  target_link_libraries(provider_${behaviour} PRIVATE boxgate::static)
  target_compile_definitions(provider_${behaviour} PRIVATE BEHAVIOUR="${behaviour}")
  set_target_properties(provider_${behaviour} PROPERTIES PREFIX "" OUTPUT_NAME ${behaviour}
    LIBRARY_OUTPUT_DIRECTORY providers)
endforeach()
target_compile_definitions(provider_future PRIVATE VERSION=99)
