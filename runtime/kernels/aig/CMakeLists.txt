gcac_library(aig gcac_cuda gcac_jit gcac_openmp)
gcac_embed(gcac_aig aig_files *.cu instruction.hpp)
