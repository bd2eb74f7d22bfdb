gcac_test(rules GPU gcac_io)
add_dependencies(test_rules gcac)
