gcac_test(matmul gcac_matmul gcac_io NEEDS gpu nvrtc)
add_dependencies(test_matmul gcac)
