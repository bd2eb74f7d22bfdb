gcac_library(run gcac_cli gcac_core gcac_io gcac_openmp gcac_patterns)
