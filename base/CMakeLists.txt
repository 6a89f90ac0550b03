add_layer(base USES m Threads::Threads PACKAGES jansson)
