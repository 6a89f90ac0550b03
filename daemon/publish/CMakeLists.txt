add_layer(publish USES service store drivers)
add_program(millwatch-publish publish)
