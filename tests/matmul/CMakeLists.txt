gcac_test(matmul GPU gcac_matmul gcac_io)
add_dependencies(test_matmul gcac)
