# What differs when another project adds this one, with add_subdirectory or FetchContent.

# project() gives its version to a parent that has none, and CPack would name packages after it.
if(NOT parent_version)
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()

# A parent with no build type keeps its assertions, and still gets a fast decoder.
add_compile_options("$<$<CONFIG:>:-O2;-DNDEBUG>")

# These settings of a parent's would change the decoder's results, or stop it from compiling.
add_compile_options(-fno-fast-math)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_UNITY_BUILD OFF)
