gcac_test(ssd gcac_ssd gcac_io NEEDS gpu nvrtc)
add_dependencies(test_ssd gcac)
