gcac_test(run gcac_arrays gcac_codegen gcac_jit gcac_sweep gcac_sema NEEDS gpu nvrtc)
add_dependencies(test_run gcac gcac-standalone)
