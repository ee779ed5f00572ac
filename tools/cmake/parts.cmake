# The build tree has the shape of an installation (bin, libexec/boxgate, share/boxgate), so the
# programs find their files relative to themselves in both.

# boxgate_part(NAME [USES part...] [LIBS target...] [EXCEPT file...])
# Makes the static library boxgate_NAME from the C files of the current folder.
function(boxgate_part name)
  cmake_parse_arguments(PART "" "" "USES;LIBS;EXCEPT" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
  list(REMOVE_ITEM sources "" ${PART_EXCEPT})
  list(TRANSFORM PART_USES PREPEND boxgate_)
  add_library(boxgate_${name} STATIC ${sources})
  target_link_libraries(boxgate_${name} PUBLIC boxgate_headers ${PART_USES} ${PART_LIBS})
endfunction()

# boxgate_program(NAME FOLDER SOURCES file... LIBS target...): an installed executable.
function(boxgate_program name folder)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBS" ${ARGN})
  add_executable(${name} ${PROGRAM_SOURCES})
  target_link_libraries(${name} PRIVATE boxgate_headers ${PROGRAM_LIBS})
  file(RELATIVE_PATH bundled "/${folder}" /lib/boxgate)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/${bundled}"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  install(TARGETS ${name} RUNTIME DESTINATION ${folder})
endfunction()

# boxgate_embed(TARGET file...): each text file as NAME.inc, the initialiser of a C string.
function(boxgate_embed target)
  foreach(path IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    get_filename_component(name ${path} NAME)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "${bytes}0\n")
  endforeach()
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# Adds every folder of src/, and the shipped fixtures.
function(boxgate_add_program_parts)
  # A bundle has its libraries in lib/boxgate. DT_RPATH, unlike DT_RUNPATH, also finds theirs there.
  add_link_options(LINKER:--disable-new-dtags,--as-needed)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src" src/*/CMakeLists.txt)
  list(TRANSFORM lists REPLACE "/CMakeLists.txt" "")
  foreach(folder IN LISTS lists)
    add_subdirectory(src/${folder})
  endforeach()
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/fixtures" "${PROJECT_BINARY_DIR}/share/boxgate" SYMBOLIC)
  install(DIRECTORY fixtures/ DESTINATION share/boxgate)
endfunction()

# Sources name a header by its folder: "options/options.h", "kernels/model/plan.h", <boxgate/decode.h>.
add_library(boxgate_headers INTERFACE)
target_include_directories(boxgate_headers INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}")
target_compile_definitions(boxgate_headers INTERFACE BOXGATE_VERSION="${PROJECT_VERSION}")
