gcac_test(patterns gcac_patterns)
