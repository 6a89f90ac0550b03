add_layer(config USES base PACKAGES yaml-0.1 muparser libxxhash)
