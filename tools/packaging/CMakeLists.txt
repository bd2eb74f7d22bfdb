# What `cmake --install` and `cpack` deliver. Folders are added in alphabetical order, so the programs exist.

if(SKBUILD)
  return()
endif()

# The rules are built into gcac; these copies are for reading.
install(TARGETS gcac DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/rules ${PROJECT_SOURCE_DIR}/tools/vscode DESTINATION ${CMAKE_INSTALL_DATADIR}/gcac)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(FILES gcac.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gcac)

# gcac looks for its helpers relative to itself, so neither place follows GNUInstallDirs.
foreach(helper gcac-import gcac-standalone)
  if(TARGET ${helper})
    install(TARGETS ${helper} DESTINATION libexec/gcac)
  endif()
endforeach()

add_custom_command(OUTPUT gcac.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-manual $<TARGET_FILE:gcac> gcac.1
  DEPENDS gcac make-manual gcac.1.in
  COMMENT "Making the manual page"
  VERBATIM)
add_custom_target(manual ALL DEPENDS gcac.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gcac.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc)
string(REGEX MATCH "[0-9]+\\.[0-9]+" libc "${libc}")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gcac project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "gcac compiles a rule to CUDA or C++ and runs it, with the same bits on the GPU\nand on the CPU. It also reads Golly's patterns and rules.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), g++")
# Only libgcac.so needs these, so the programs can be installed where they have other names.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libantlr4-runtime-dev, libevent-extra-2.1-7, libgif7, libminizip1, libpng16-16, libpugixml1v5, libxxhash0")
if(TARGET gcac-import)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libclang-cpp19")
endif()
# For .nc and .mp4.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libnetcdf-dev, ffmpeg")
include(CPack)
