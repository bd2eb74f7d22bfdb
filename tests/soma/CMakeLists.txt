gcac_test(soma gcac_soma NEEDS gpu nvrtc)
add_dependencies(test_soma gcac)
