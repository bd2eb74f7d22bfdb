gcac_library(cpu gcac_openmp gcac_support ${CMAKE_DL_LIBS})
