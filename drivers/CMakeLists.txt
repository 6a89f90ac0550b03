add_layer(drivers USES config base csv Threads::Threads PACKAGES libmodbus libmosquitto)
