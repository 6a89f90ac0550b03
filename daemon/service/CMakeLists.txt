add_layer(service USES store engine PACKAGES libsystemd)
add_program(millwatchd service)
