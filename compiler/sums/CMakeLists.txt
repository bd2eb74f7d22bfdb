gcac_library(sums gcac_passes)
