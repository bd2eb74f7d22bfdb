gcac_test(differential gcac_differential NEEDS gpu clang)
add_dependencies(test_differential gcac-differ)
