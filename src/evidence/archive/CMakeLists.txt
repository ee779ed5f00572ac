# Debian's libarchive needs 36 MB of ICU, so only this helper links it, and boards go without.
if(NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET libarchive zlib)
  boxgate_program(boxgate-unpack libexec/boxgate SOURCES program/main.c program/extract.c
                  LIBS boxgate_base PkgConfig::LIBARCHIVE)
endif()
