gcac_library(driver gcac_codegen gcac_interp gcac_jit gcac_notation gcac_period gcac_sema gcac_simulation gcac_soma)
gcac_embed(gcac_driver shipped_rule_files ${PROJECT_SOURCE_DIR}/rules/*.rule)
