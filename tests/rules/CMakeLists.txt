gcac_test(rules gcac_io NEEDS gpu)
add_dependencies(test_rules gcac)
