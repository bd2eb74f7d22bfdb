gcac_library(render gcac_simulation)
