gcac_test(prelude GPU gcac_jit gcac_cuda)
