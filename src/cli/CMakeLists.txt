# Each cmd_NAME.c defines cmd_NAME, and so becomes the command NAME.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" cmd_*.c)
list(TRANSFORM commands REPLACE "cmd_(.*)\\.c" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT commands.inc CONTENT "${commands}\n")

file(GLOB parts CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/src" ../*/CMakeLists.txt)
list(TRANSFORM parts REPLACE "/CMakeLists.txt" "")
list(REMOVE_ITEM parts cli)
boxgate_part(cli USES ${parts} EXCEPT main.c)
target_include_directories(boxgate_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

boxgate_program(boxgate bin SOURCES main.c LIBS boxgate_cli)
