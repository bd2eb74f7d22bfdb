gcac_test(mpi gcac_run gcac_codegen gcac_sema NEEDS gpu)
add_dependencies(test_mpi gcac gcac-standalone)
