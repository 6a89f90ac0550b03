add_layer(base USES m PACKAGES jansson)
