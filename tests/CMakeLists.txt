# tests/PART/test_NAME.c is a cmocka program linked with that part and the folder's other C files.
# tests/PART/test_NAME.py drives the built programs with pytest.
# One that sets SANITIZED = True also runs against the programs built with sanitizers.
# A folder's own CMakeLists.txt, if it has one, adds what else its tests need.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(BOXGATE_PYTEST pytest-3 REQUIRED NO_CMAKE_FIND_ROOT_PATH)

function(add_unit_tests part)
  file(GLOB programs CONFIGURE_DEPENDS ${part}/test_*.c)
  set_property(GLOBAL APPEND PROPERTY BOXGATE_KNOWN_TESTS ${programs})
  file(GLOB helpers CONFIGURE_DEPENDS ${part}/*.c)
  list(REMOVE_ITEM helpers "" ${programs})
  foreach(source IN LISTS programs)
    get_filename_component(name "${source}" NAME_WE)
    string(REPLACE "test_" "${part}_" name ${name})
    add_executable(${name} "${source}" ${helpers})
    target_link_libraries(${name} PRIVATE boxgate_${part} PkgConfig::CMOCKA)
    # Two folders deep, like libexec/boxgate, so that file_installed() works in a test.
    set_target_properties(${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/unit")
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 600)
  endforeach()
endfunction()

function(add_program_tests part)
  file(GLOB scripts CONFIGURE_DEPENDS ${part}/test_*.py)
  set_property(GLOBAL APPEND PROPERTY BOXGATE_KNOWN_TESTS ${scripts})
  foreach(script IN LISTS scripts)
    get_filename_component(name "${script}" NAME_WE)
    string(REPLACE "test_" "${part}." name ${name})
    add_test(NAME ${name} COMMAND "${BOXGATE_PYTEST}" -q "${script}")
    set_tests_properties(${name} PROPERTIES LABELS program TIMEOUT 900
      ENVIRONMENT "BOXGATE_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
    # Root has one LTTng daemon for the whole machine, so tests that trace take turns.
    file(STRINGS "${script}" traces REGEX "\"--trace")
    if(part STREQUAL "board")
      # The virtual board has its own daemon. It takes longest, so it starts first.
      set_tests_properties(${name} PROPERTIES LABELS board TIMEOUT 3600 COST 1000 PROCESSORS 2)
    elseif(traces)
      set_tests_properties(${name} PROPERTIES RESOURCE_LOCK lttng)
    endif()
    file(STRINGS "${script}" sanitized REGEX "^SANITIZED = True")
    if(sanitized)
      set_property(TEST ${name} APPEND PROPERTY LABELS sanitized)
    endif()
  endforeach()
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(part IN LISTS entries)
  if(TARGET boxgate_${part})
    add_unit_tests(${part})
  endif()
  if(NOT CMAKE_CROSSCOMPILING)
    add_program_tests(${part})
  endif()
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()

# A test in a folder that names no part, or in a subfolder, would otherwise never run.
if(NOT CMAKE_CROSSCOMPILING)
  file(GLOB_RECURSE strays CONFIGURE_DEPENDS test_*.c test_*.py)
  get_property(known GLOBAL PROPERTY BOXGATE_KNOWN_TESTS)
  list(REMOVE_ITEM strays ${known})
  if(strays)
    message(FATAL_ERROR "These tests would not run, since they are not in tests/PART: ${strays}")
  endif()
endif()
