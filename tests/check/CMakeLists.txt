target_compile_definitions(check_real_frames PRIVATE
  TEST_FRAMES="${PROJECT_SOURCE_DIR}/tests/frames")

# Decoders that share no code with boxgate's: tests/check/NAME.so.
foreach(name habits blazeface)
  add_library(provider_${name} MODULE providers/${name}.c)
  target_link_libraries(provider_${name} PRIVATE boxgate_headers m)
  set_target_properties(provider_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
endforeach()
