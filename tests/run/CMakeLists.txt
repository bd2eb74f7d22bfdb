gcac_test(run gcac_run gcac_sema)
add_dependencies(test_run gcac)
