# A libFuzzer program for each folder of seeds. As a test, each makes a short pass with a fixed seed.
if(NOT BOXGATE_FUZZERS)
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL targets.c outputs.c)
  target_link_libraries(fuzz_targets PRIVATE boxgate_cli)
  target_compile_definitions(fuzz_targets PRIVATE TARGET="npy")
  return()
endif()

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/seeds" seeds/*)
foreach(name IN LISTS targets)
  # targets.c has all those that need no file of their own.
  file(GLOB own "${name}.c")
  set(runs 150) # of recognition, each of which tries many readings
  if(NOT own)
    set(own targets.c)
    set(runs 2000)
  endif()
  add_executable(fuzz_${name} ${own})
  target_link_libraries(fuzz_${name} PRIVATE boxgate_cli -fsanitize=fuzzer)
  target_compile_definitions(fuzz_${name} PRIVATE TARGET="${name}")
  add_dependencies(fuzzers fuzz_${name})
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(NAME fuzz_${name} COMMAND sh -c "rm -f ${name}/* && exec ./fuzz_${name} -seed=1 -runs=${runs} ${name} \"$0\""
                                     "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
  set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz)
endforeach()
