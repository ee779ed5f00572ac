target_compile_definitions(check_real_frames PRIVATE
  TEST_FRAMES="${PROJECT_SOURCE_DIR}/tests/frames")

# Decoders that share no code with boxgate's: tests/check/NAME.so.
foreach(name habits blazeface)
  add_library(provider_${name} MODULE providers/${name}.c)
  target_link_libraries(provider_${name} PRIVATE boxgate_headers m)
  set_target_properties(provider_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
endforeach()

# boxgate's own decoder, with faults in its masks, keypoints or rotated boxes.
add_library(provider_extras MODULE providers/extras.c)
target_link_libraries(provider_extras PRIVATE boxgate::static)
set_target_properties(provider_extras PROPERTIES PREFIX "" OUTPUT_NAME extras)
