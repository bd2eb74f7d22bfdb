option(GCAC_CUDA "Use a GPU where there is one" ON)
gcac_library(cuda gcac_support ${CMAKE_DL_LIBS})
target_compile_definitions(gcac_cuda PRIVATE GCAC_CUDA=$<BOOL:${GCAC_CUDA}>)
