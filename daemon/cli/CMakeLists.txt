add_layer(cli USES web publish service store engine)
add_program(millwatch cli)
add_dependencies(millwatch millwatch-web millwatch-publish)
