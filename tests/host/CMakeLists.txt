# top.so needs libmiddle.so, which is in a folder that its run path names and needs libbottom.so.
if(TARGET host_libraries)
  set(linked "${PROJECT_BINARY_DIR}/tests/host/linked")
  foreach(name top middle bottom)
    add_library(linked_${name} SHARED linked/library.c)
    target_link_options(linked_${name} PRIVATE LINKER:--no-as-needed)
    set_target_properties(linked_${name} PROPERTIES OUTPUT_NAME ${name}
      LIBRARY_OUTPUT_DIRECTORY "${linked}/lib" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  endforeach()
  set_target_properties(linked_top PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${linked}"
    INSTALL_RPATH "$ORIGIN/lib")
  target_link_libraries(linked_top PRIVATE linked_middle)
  target_link_libraries(linked_middle PRIVATE linked_bottom)
  add_dependencies(host_libraries linked_top)
endif()
