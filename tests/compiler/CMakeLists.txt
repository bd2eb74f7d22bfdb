gcac_test(compiler gcac_codegen gcac_interp gcac_sema NEEDS nvrtc nvcc clang)
add_dependencies(test_compiler gcac)
