# libboxgate: the kernels and the wire format, needing only libc and libm.

add_subdirectory(kernels)

foreach(kind SHARED STATIC)
  string(TOLOWER boxgate_${kind} name)
  add_library(${name} ${kind} $<TARGET_OBJECTS:boxgate_kernels>)
  target_link_libraries(${name} PRIVATE m)
  target_include_directories(${name} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME boxgate LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY lib ARCHIVE_OUTPUT_DIRECTORY lib)
endforeach()
add_library(boxgate::boxgate ALIAS boxgate_shared)
add_library(boxgate::static ALIAS boxgate_static)
set_target_properties(boxgate_static PROPERTIES EXPORT_NAME static)
set_target_properties(boxgate_shared PROPERTIES
  VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
  SOVERSION 1 EXPORT_NAME boxgate
  LINK_DEPENDS "${PROJECT_SOURCE_DIR}/include/libboxgate.map")
target_link_options(boxgate_shared PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/include/libboxgate.map,--no-undefined-version")

if(NOT BOXGATE_INSTALL)
  return()
endif()
install(TARGETS boxgate_shared boxgate_static EXPORT boxgate
        LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY include/boxgate DESTINATION include)
install(EXPORT boxgate NAMESPACE boxgate:: FILE boxgateConfig.cmake DESTINATION lib/cmake/boxgate)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(boxgateConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/boxgateConfigVersion.cmake" DESTINATION lib/cmake/boxgate)
configure_file(tools/cmake/boxgate.pc.in boxgate.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/boxgate.pc" DESTINATION lib/pkgconfig)
