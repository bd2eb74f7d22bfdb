gcac_add_folders(.)
