add_layer(drivers USES config rows base Threads::Threads PACKAGES libmodbus libmosquitto)
