gcac_library(arrays gcac_jit gcac_simulation)
gcac_embed(gcac_arrays conversion_files conversions.cu conversion.hpp)
