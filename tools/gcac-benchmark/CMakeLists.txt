gcac_program(gcac-benchmark gcac_cli gcac_matmul)
gcac_embed(gcac-benchmark benchmark_files *.cu)
target_link_libraries(gcac-benchmark PRIVATE gcac_aig_mapping gcac_soma gcac_ssd)
