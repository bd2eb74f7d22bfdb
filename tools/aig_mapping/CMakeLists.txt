gcac_library(aig_mapping gcac_aig gcac_logic)
