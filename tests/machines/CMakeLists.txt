gcac_test(machines gcac_aig_synthesis gcac_arrays gcac_driver gcac_matmul gcac_soma gcac_ssd NEEDS nvrtc oldest)
add_dependencies(test_machines gcac gcac-differ gcac-standalone stand_in_driver)

add_library(stand_in_driver SHARED stand_in/driver.cpp)
target_link_libraries(stand_in_driver PRIVATE gcac_cuda)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_in)
