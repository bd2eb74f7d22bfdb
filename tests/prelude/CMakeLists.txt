gcac_test(prelude gcac_jit gcac_cuda NEEDS gpu nvrtc)
