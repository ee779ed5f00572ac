# Read by CPack for each generator: the .tar.gz carries its libraries, and the .deb depends on them.
list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)

if(CPACK_GENERATOR STREQUAL "TGZ")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_folder}" boxgate Bundle /)
elseif(CPACK_GENERATOR STREQUAL "DEB")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_folder}" boxgate Debian /)
  # Tells dpkg-shlibdeps which objdump to use, and which libraries are of the right kind.
  set(ENV{DEB_HOST_ARCH} ${CPACK_DEBIAN_PACKAGE_ARCHITECTURE})
endif()
