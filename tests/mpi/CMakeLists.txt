gcac_test(mpi gcac_sweep gcac_codegen gcac_sema NEEDS gpu oldest)
add_dependencies(test_mpi gcac gcac-standalone)
