gcac_program(gcac-differ gcac_cli gcac_differential)
add_dependencies(gcac-differ gcac-standalone)
