# One provider for each way to behave: tests/scenario/providers/NAME.so.
foreach(behaviour right crash hang wrong stale silent refuse fail ties slow steady drifting crowded
                  five_percent future)
  add_library(provider_${behaviour} MODULE provider/provider.c)
  target_link_libraries(provider_${behaviour} PRIVATE static)
  target_compile_definitions(provider_${behaviour} PRIVATE BEHAVIOUR="${behaviour}")
  set_target_properties(provider_${behaviour} PROPERTIES PREFIX "" OUTPUT_NAME ${behaviour}
    LIBRARY_OUTPUT_DIRECTORY providers)
endforeach()
target_compile_definitions(provider_future PRIVATE VERSION=99)
