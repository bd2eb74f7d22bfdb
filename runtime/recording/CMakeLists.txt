gcac_library(recording gcac_period gcac_render)
target_compile_definitions(gcac_recording PRIVATE GCAC_VERSION="${PROJECT_VERSION}")
