gcac_test(soma GPU gcac_soma)
add_dependencies(test_soma gcac)
