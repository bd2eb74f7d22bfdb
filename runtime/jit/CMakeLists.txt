gcac_static_library(XXHASH_ARCHIVE xxhash)
gcac_library(jit gcac_cpu ${XXHASH_ARCHIVE})
