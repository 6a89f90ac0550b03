add_layer(engine USES drivers config models base)
