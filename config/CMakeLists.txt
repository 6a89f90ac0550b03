add_layer(config USES base table_rows PACKAGES yaml-0.1 muparser libxxhash)
