gcac_library(cpu gcac_support ${CMAKE_DL_LIBS})
