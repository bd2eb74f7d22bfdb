# The same program is built against an installed tree by tests/install.
add_executable(test_library outside/main.cpp)
target_link_libraries(test_library PRIVATE gcac::gcac)
target_compile_options(test_library PRIVATE $<TARGET_PROPERTY:gcac_options,INTERFACE_COMPILE_OPTIONS>)
set_target_properties(test_library PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME library COMMAND test_library cpu library-cpu.npz)
add_test(NAME library_gpu COMMAND test_library cuda library-cuda.npz)
set_tests_properties(library_gpu PROPERTIES SKIP_RETURN_CODE 77)
