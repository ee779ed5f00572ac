# Development programs, built with the tests and never installed.

add_executable(counted_frames instructions/frames.c)
target_link_libraries(counted_frames PRIVATE boxgate_bench)
add_executable(library_bench benchmarks/library.c)
target_link_libraries(library_bench PRIVATE boxgate_bench)
add_executable(sides_bench benchmarks/sides.c)
target_link_libraries(sides_bench PRIVATE boxgate_bench)
add_library(side MODULE benchmarks/side.c)
target_link_libraries(side PRIVATE boxgate::static)
target_link_options(side PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(counted_frames library_bench sides_bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_library(instruction_counter MODULE instructions/plugin.c)

add_library(example_provider MODULE ../docs/examples/provider.c)
target_link_libraries(example_provider PRIVATE boxgate_headers m)
if(NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
  add_library(example_yolov8 MODULE ../docs/examples/yolov8.cc)
  target_link_libraries(example_yolov8 PRIVATE boxgate_headers)
  target_compile_features(example_yolov8 PRIVATE cxx_std_17)
endif()
add_executable(example_decode ../docs/examples/decode.c)
target_link_libraries(example_decode PRIVATE boxgate::static)
add_library(example_outputs OBJECT ../docs/examples/outputs.c)
target_link_libraries(example_outputs PRIVATE boxgate::static)
add_library(plain_peer MODULE peers/ssd_plain.c peers/yolo_plain.c peers/python_call.c)
target_link_libraries(plain_peer PRIVATE boxgate::static m)

if(CMAKE_CROSSCOMPILING)
  # So that cycles.py can tell each instruction's function from its address.
  target_compile_options(boxgate_kernels PRIVATE -g1)
  target_link_options(counted_frames PRIVATE -no-pie)
  add_test(NAME neon_instructions
           COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/instructions/count.py"
                   "${PROJECT_BINARY_DIR}/..")
elseif(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CMAKE_C_FLAGS MATCHES "sanitize")
  add_test(NAME avx2_instructions
           COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/benchmarks/callgrind.py"
                   "${PROJECT_BINARY_DIR}")
  set_tests_properties(avx2_instructions PROPERTIES SKIP_RETURN_CODE 77)
endif()
