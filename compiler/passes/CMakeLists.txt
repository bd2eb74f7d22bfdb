gcac_library(passes gcac_ir)
