gcac_library(sweep gcac_openmp gcac_recording)
