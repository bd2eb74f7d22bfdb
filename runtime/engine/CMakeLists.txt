find_package(nlohmann_json REQUIRED)
gcac_library(engine gcac_core gcac_cpu gcac_cuda nlohmann_json::nlohmann_json)
