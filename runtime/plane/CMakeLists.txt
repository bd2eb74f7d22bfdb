gcac_library(plane gcac_core gcac_cpu)
