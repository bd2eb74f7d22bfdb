gcac_test(io gcac_io)
