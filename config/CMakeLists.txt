add_layer(config USES rows base PACKAGES yaml-0.1 muparser libxxhash)
