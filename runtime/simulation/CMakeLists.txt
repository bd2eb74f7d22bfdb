gcac_library(simulation gcac_engine gcac_io gcac_mpi gcac_patterns)
