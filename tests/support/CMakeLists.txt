find_package(Catch2 REQUIRED)
gcac_library(test_support gcac_jit gcac_support Catch2::Catch2)
