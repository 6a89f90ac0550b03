add_layer(config USES rows base PACKAGES yaml-0.1 libxxhash)
# Only its header: see expression.c.
pkg_check_modules(muparser REQUIRED QUIET muparser)
target_include_directories(config SYSTEM PRIVATE ${muparser_INCLUDE_DIRS})
