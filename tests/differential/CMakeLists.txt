gcac_test(differential GPU gcac_differential)
add_dependencies(test_differential gcac-differ)
