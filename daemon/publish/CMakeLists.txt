add_layer(publish USES service store drivers)
