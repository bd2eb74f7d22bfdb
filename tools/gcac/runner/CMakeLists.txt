gcac_library(runner gcac_cli gcac_sweep)
