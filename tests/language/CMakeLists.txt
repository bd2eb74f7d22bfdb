gcac_test(language gcac_sema NEEDS gpu)
add_dependencies(test_language gcac)
