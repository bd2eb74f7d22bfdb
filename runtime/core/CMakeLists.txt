gcac_library(core gcac_support)
