gcac_static_library(XXHASH_ARCHIVE xxhash)
gcac_library(sema gcac_ir gcac_syntax ${XXHASH_ARCHIVE})
