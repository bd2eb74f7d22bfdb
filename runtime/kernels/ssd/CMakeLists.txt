gcac_library(ssd gcac_cuda gcac_io gcac_jit gcac_openmp)
gcac_embed(gcac_ssd ssd_files chains.cu chain.hpp ${PROJECT_SOURCE_DIR}/runtime/kernels/thread_group.hpp)
