target_sources(stage_members PRIVATE "${PROJECT_SOURCE_DIR}/src/scenario/program/allocations.c")
target_link_libraries(stage_members PRIVATE boxgate_scenario)
target_link_options(stage_members PRIVATE LINKER:--wrap=bg_convert,--wrap=bg_decode_converted,--wrap=bg_bbox_publish)
