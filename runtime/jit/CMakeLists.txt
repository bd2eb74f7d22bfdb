gcac_find_library(XXHASH_LIBRARY xxhash)
gcac_library(jit gcac_cpu gcac_cuda ${XXHASH_LIBRARY})
