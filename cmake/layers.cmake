set(STRICT_WARNINGS -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes
    -Wmissing-prototypes -Wimplicit-fallthrough
    # Messages are cut to fit their buffers on purpose.
    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)

# add_layer(NAME [USES layer-or-library...] [PACKAGES pkg-config-name...])
# A static library of the C files in and below this folder, but for main.c. It may call only what it names here.
function(add_layer name)
  cmake_parse_arguments(LAYER "" "" "USES;PACKAGES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE ${STRICT_WARNINGS})
  target_link_libraries(${name} PUBLIC ${LAYER_USES})
  foreach(package IN LISTS LAYER_PACKAGES)
    pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${package})
    target_link_libraries(${name} PUBLIC PkgConfig::${package})
  endforeach()
endfunction()

# add_program(NAME LAYER): this folder's main.c on top of its layer.
function(add_program name layer)
  add_executable(${name} main.c)
  target_compile_options(${name} PRIVATE ${STRICT_WARNINGS})
  target_link_libraries(${name} PRIVATE ${layer})
endfunction()
