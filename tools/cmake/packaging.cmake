# Manual pages, completion, the libraries of a bundle, and the .deb and .tar.gz.

find_program(BOXGATE_SCDOC scdoc)
file(GLOB pages CONFIGURE_DEPENDS docs/man/*.scd)
foreach(source IN LISTS pages)
  get_filename_component(page "${source}" NAME_WLE)
  string(REGEX MATCH "[0-9]$" section ${page})
  if(BOXGATE_SCDOC)
    add_custom_command(OUTPUT ${page} DEPENDS "${source}"
                       COMMAND "${BOXGATE_SCDOC}" < "${source}" > ${page})
    add_custom_target(man_${page} ALL DEPENDS ${page})
    install(FILES "${PROJECT_BINARY_DIR}/${page}" DESTINATION share/man/man${section})
  endif()
endforeach()
install(FILES tools/completion.bash RENAME boxgate DESTINATION share/bash-completion/completions)
install(FILES README.md LICENSE CHANGELOG.md DESTINATION share/doc/boxgate)
install(DIRECTORY docs DESTINATION share/doc/boxgate PATTERN man EXCLUDE)

# `cmake --install . --component Bundle`, after the usual install, makes the prefix self-contained.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  \"${PROJECT_SOURCE_DIR}/tools/bundle-libraries\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\"
  \"${CMAKE_SYSROOT}\" \"${CMAKE_LIBRARY_ARCHITECTURE}\")" COMPONENT Bundle EXCLUDE_FROM_ALL)

string(REPLACE x86_64 amd64 architecture "${CMAKE_SYSTEM_PROCESSOR}")
string(REPLACE aarch64 arm64 architecture "${architecture}")
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME boxgate_${PROJECT_VERSION}_${architecture})
set(CPACK_PACKAGE_CONTACT "The boxgate maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Holds the p99 latency of SSD post-processing to a budget, keeps the
evidence, and says why it failed. Includes libboxgate, the decoder.")
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36), libglib2.0-0 (>= 2.74), libjansson4 (>= 2.14), \
libzip4, libbabeltrace2-0, liblttng-ust1, liblttng-ctl0")
if(TARGET boxgate-unpack)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libarchive13")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lttng-tools, openssh-client")
set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_SOURCE_DIR}/tools/cmake/archive-is-a-bundle.cmake")
include(CPack)
