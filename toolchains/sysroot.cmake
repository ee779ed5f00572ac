# Takes every header and library from BOXGATE_SYSROOT, if that is set, and none from this machine.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES BOXGATE_SYSROOT)
if(NOT BOXGATE_SYSROOT)
  return()
endif()

set(triplet ${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
if(CMAKE_SYSTEM_PROCESSOR)
  set(triplet ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
endif()
set(CMAKE_SYSROOT "${BOXGATE_SYSROOT}")

# --sysroot is not enough: Debian's compilers look at the host release's glibc first.
set(CMAKE_C_FLAGS_INIT
    "${BOXGATE_CPU_FLAGS} -isystem =/usr/include/${triplet} -isystem =/usr/include")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "")
  foreach(folder usr/lib/${triplet} lib/${triplet} usr/lib)
    string(APPEND CMAKE_${kind}_LINKER_FLAGS_INIT " \"-B${BOXGATE_SYSROOT}/${folder}\""
           " \"-Wl,-rpath-link,${BOXGATE_SYSROOT}/${folder}\"")
  endforeach()
endforeach()

set(folders usr/lib/${triplet} usr/lib usr/share)
list(TRANSFORM folders REPLACE "(.+)" "${BOXGATE_SYSROOT}/\\1/pkgconfig")
list(JOIN folders ":" folders)
set(ENV{PKG_CONFIG_LIBDIR} "${folders}")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${BOXGATE_SYSROOT}")
unset(ENV{PKG_CONFIG_PATH})

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
