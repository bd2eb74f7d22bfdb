gcac_add_folders(.)
gcac_program(gcac gcac_aig_synthesis gcac_driver gcac_matmul gcac_runner gcac_soma gcac_ssd gcac_viewer)
add_dependencies(gcac gcac-standalone)
