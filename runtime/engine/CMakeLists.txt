find_package(cereal REQUIRED)
gcac_library(engine gcac_core gcac_cpu gcac_cuda cereal::cereal)
