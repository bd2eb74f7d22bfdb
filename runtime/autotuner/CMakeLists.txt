gcac_library(autotuner gcac_engine)
