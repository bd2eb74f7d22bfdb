gcac_library(notation gcac_patterns)
