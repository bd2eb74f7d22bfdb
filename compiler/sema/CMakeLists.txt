gcac_find_library(XXHASH_LIBRARY xxhash)
gcac_library(sema gcac_ir gcac_syntax ${XXHASH_LIBRARY})
gcac_embed(gcac_sema library_rule_files ${PROJECT_SOURCE_DIR}/rules/library/*.rule)
