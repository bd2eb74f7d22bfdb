gcac_test(run GPU gcac_codegen gcac_jit gcac_run gcac_sema)
add_dependencies(test_run gcac gcac-standalone)
