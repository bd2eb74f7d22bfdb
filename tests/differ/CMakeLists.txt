gcac_library(differential gcac_codegen gcac_interp gcac_jit gcac_plane gcac_render gcac_sema)
gcac_embed(gcac_differential grammar_files *.grammar)
