gcac_test(plane gcac_plane NEEDS gpu)
add_dependencies(test_plane gcac gcac-standalone)
