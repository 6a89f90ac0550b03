add_layer(store USES engine Threads::Threads PACKAGES sqlite3 libzstd)
