# Debian's cross compiler, tuned for the Cortex-A65 with instructions that any Armv8-A CPU has.
# BOXGATE_SYSROOT has the arm64 libraries; libboxgate alone (BOXGATE_PROGRAMS=OFF) needs none.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(BOXGATE_CPU_FLAGS "-march=armv8-a -mtune=cortex-a65")
set(CMAKE_C_FLAGS_INIT "${BOXGATE_CPU_FLAGS}")
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
if(BOXGATE_SYSROOT)
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L "${BOXGATE_SYSROOT}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake")
