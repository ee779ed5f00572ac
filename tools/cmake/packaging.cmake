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
  \"${BOXGATE_TARGET_ROOT}\" \"${CMAKE_LIBRARY_ARCHITECTURE}\")" COMPONENT Bundle EXCLUDE_FROM_ALL)

# What the .deb alone needs.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  \"${PROJECT_SOURCE_DIR}/tools/debian/finish\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")"
  COMPONENT Debian EXCLUDE_FROM_ALL)

string(REPLACE x86_64 amd64 architecture "${CMAKE_SYSTEM_PROCESSOR}")
string(REPLACE aarch64 arm64 architecture "${architecture}")
set(CPACK_PACKAGE_FILE_NAME boxgate_${PROJECT_VERSION}_${architecture})
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "The boxgate maintainers <maintainers@boxgate.example>")
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "latency gate for detection decoders and pipelines")
set(CPACK_PACKAGE_DESCRIPTION "Gates the latency of a detection decoder or of any pipeline's spans, and
decodes SSD and YOLO outputs. It keeps the evidence of every run, and says why
one failed. Includes libboxgate, the decoder.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_SOURCE_DIR}/tools/cmake/cpack-generator.cmake")

# A vendor's sysroot does not say which packages its libraries are from, so it gives no .deb.
set(CPACK_GENERATOR TGZ)
if(NOT BOXGATE_TARGET_ROOT OR EXISTS "${BOXGATE_TARGET_ROOT}/DEBIAN")
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lttng-tools, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(BOXGATE_TARGET_ROOT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS
      "${BOXGATE_TARGET_ROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}"
      "${BOXGATE_TARGET_ROOT}/lib/${CMAKE_LIBRARY_ARCHITECTURE}" "${BOXGATE_TARGET_ROOT}/lib")
endif()
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_SOURCE_DIR}/tools/debian/triggers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
