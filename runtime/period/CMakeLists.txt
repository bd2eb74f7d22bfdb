gcac_library(period gcac_simulation)
