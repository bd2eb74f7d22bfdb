gcac_test(notation gcac_notation)
add_dependencies(test_notation gcac)
