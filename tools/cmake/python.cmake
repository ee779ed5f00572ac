# The Python package, in python/boxgate of the build folder. pyproject.toml makes a wheel of it.

# An extension for the stable ABI needs only Python's headers. A sysroot has its own.
if(BOXGATE_TARGET_ROOT)
  file(GLOB Python_INCLUDE_DIRS "${BOXGATE_TARGET_ROOT}/usr/include/python3.*")
else()
  if(NOT SKBUILD)
    set(Python_EXECUTABLE /usr/bin/python3) # the one that runs the tests
  endif()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS src/python/*.c)
add_library(python_extension MODULE ${extension_sources}
            src/options/table.c src/options/values.c src/options/configure.c)
target_include_directories(python_extension SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(python_extension PRIVATE boxgate_kernels)
# So that another libboxgate in the process neither stands in for this one nor is hidden by it.
target_link_options(python_extension PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(python_extension PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY python/boxgate)
install(TARGETS python_extension LIBRARY DESTINATION boxgate COMPONENT Python EXCLUDE_FROM_ALL)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/python/boxgate")
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src"
     src/python/boxgate/*.py src/python/boxgate/*.pyi src/python/boxgate/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/${module}" "${PROJECT_BINARY_DIR}/${module}" SYMBOLIC)
endforeach()
