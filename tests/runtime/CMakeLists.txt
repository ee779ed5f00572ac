target_sources(runtime_members PRIVATE "${PROJECT_SOURCE_DIR}/src/scenario/program/allocations.c")
target_link_libraries(runtime_members PRIVATE boxgate_scenario)
target_link_options(runtime_members PRIVATE LINKER:--wrap=bg_convert,--wrap=bg_decode_converted,--wrap=bg_bbox_publish)
