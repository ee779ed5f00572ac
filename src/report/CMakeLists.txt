boxgate_part(report USES analysis)

# The style sheet is compiled in, as the bytes of an initialiser.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.css)
file(READ report.css style HEX)
string(REGEX REPLACE "(..)" "0x\\1," style "${style}")
file(CONFIGURE OUTPUT report.css.inc CONTENT "${style}0\n")
target_include_directories(boxgate_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
