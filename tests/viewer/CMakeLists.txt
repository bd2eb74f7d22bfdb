gcac_test(viewer gcac_viewer NEEDS gpu)

add_test(NAME page COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in-browser ${CMAKE_CURRENT_SOURCE_DIR}/page_test.cjs)
set_tests_properties(page PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT GCAC=$<TARGET_FILE:gcac>)
