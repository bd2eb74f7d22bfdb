gcac_library(recording gcac_render)
