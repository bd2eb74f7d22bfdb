gcac_library(codegen gcac_strategy gcac_engine)
