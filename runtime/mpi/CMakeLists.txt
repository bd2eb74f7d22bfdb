gcac_library(mpi gcac_engine ${CMAKE_DL_LIBS})
