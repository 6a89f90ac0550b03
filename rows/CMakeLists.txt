add_layer(rows USES base csv ${CMAKE_DL_LIBS})
# Only their headers: see libraries.h.
pkg_check_modules(unpacking REQUIRED QUIET libzip zlib expat)
target_include_directories(rows SYSTEM PRIVATE ${unpacking_INCLUDE_DIRS})
