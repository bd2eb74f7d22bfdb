gcac_program(gcac gcac_cli gcac_interp gcac_notation gcac_run gcac_sema)
gcac_embed(gcac shipped_rule_files ${PROJECT_SOURCE_DIR}/rules/*.rule)
target_link_libraries(gcac PRIVATE gcac_io gcac_soma gcac_ssd)
target_link_libraries(gcac PRIVATE gcac_aig_mapping gcac_matmul)
