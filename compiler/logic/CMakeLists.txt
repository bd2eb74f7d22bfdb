gcac_library(logic)
