gcac_test(aig GPU gcac_aig_mapping)
add_dependencies(test_aig gcac)
