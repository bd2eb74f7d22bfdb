gcac_library(strategy gcac_passes gcac_logic)
