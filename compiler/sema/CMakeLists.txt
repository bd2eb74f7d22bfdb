gcac_find_library(XXHASH_LIBRARY xxhash)
gcac_library(sema gcac_ir gcac_syntax ${XXHASH_LIBRARY})
