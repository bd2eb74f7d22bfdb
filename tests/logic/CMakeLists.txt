gcac_test(logic gcac_logic)
