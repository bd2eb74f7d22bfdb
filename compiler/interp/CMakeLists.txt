gcac_library(interp gcac_ir)
