gcac_library(run gcac_cli gcac_engine gcac_io gcac_mpi gcac_openmp gcac_patterns)
