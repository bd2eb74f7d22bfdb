gcac_library(codegen gcac_strategy gcac_sums gcac_engine)
