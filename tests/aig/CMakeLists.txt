gcac_test(aig gcac_aig_mapping NEEDS gpu nvrtc)
add_dependencies(test_aig gcac)
