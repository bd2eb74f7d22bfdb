gcac_library(endless gcac_passes)
