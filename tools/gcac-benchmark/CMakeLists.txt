gcac_program(gcac-benchmark gcac_cli gcac_matmul)
gcac_embed(gcac-benchmark benchmark_files *.cu)
