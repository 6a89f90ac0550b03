add_layer(service USES store engine PACKAGES libsystemd)
