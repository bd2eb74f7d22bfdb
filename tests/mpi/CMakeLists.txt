gcac_test(mpi GPU gcac_run gcac_codegen gcac_sema)
add_dependencies(test_mpi gcac gcac-standalone)
