target_sources(runtime_members PRIVATE "${PROJECT_SOURCE_DIR}/src/replay/program/allocations.c")
target_link_libraries(runtime_members PRIVATE boxgate_replay)
target_link_options(runtime_members PRIVATE LINKER:--wrap=bg_convert,--wrap=bg_decode_converted,--wrap=bg_bbox_publish)
