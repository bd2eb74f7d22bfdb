gcac_library(interp gcac_ir gcac_jit)
