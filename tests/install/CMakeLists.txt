gcac_test(install NEEDS dpkg)
target_compile_definitions(test_install PRIVATE CMAKE="${CMAKE_COMMAND}" CPACK="${CMAKE_CPACK_COMMAND}"
  SOURCE_TREE="${PROJECT_SOURCE_DIR}" BUILD_TREE="${PROJECT_BINARY_DIR}")
