gcac_program(gcac gcac_cli)
gcac_embed(gcac shipped_rule_files ${PROJECT_SOURCE_DIR}/rules/*.rule)
