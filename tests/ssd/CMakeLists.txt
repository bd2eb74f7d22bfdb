gcac_test(ssd GPU gcac_ssd gcac_io)
add_dependencies(test_ssd gcac)
