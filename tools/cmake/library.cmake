# libboxgate: kernels, wire, runtime and stage, needing only libc, libm and pthreads.

add_subdirectory(kernels)
set(library_objects $<TARGET_OBJECTS:boxgate_kernels>)
foreach(folder IN LISTS BOXGATE_LIBRARY_FOLDERS)
  if(EXISTS "${PROJECT_SOURCE_DIR}/src/${folder}/CMakeLists.txt")
    add_subdirectory(src/${folder})
    list(APPEND library_objects $<TARGET_OBJECTS:boxgate_${folder}>)
  endif()
endforeach()
