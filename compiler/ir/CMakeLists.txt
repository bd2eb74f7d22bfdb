gcac_library(ir gcac_core)
