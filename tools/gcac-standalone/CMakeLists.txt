gcac_program(gcac-standalone gcac_runner)
