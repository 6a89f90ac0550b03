add_layer(drivers USES config base csv Threads::Threads PACKAGES libmodbus libmosquitto)

# The config reads its tag lists as rows of text, so that much of the table reader lies below it.
set(row_sources cell.c dates.c heading.c names.c options.c records.c rows.c text_source.c)
list(TRANSFORM row_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/table/)
add_library(table_rows STATIC ${row_sources})
target_compile_options(table_rows PRIVATE ${STRICT_WARNINGS})
target_link_libraries(table_rows PUBLIC base csv)

get_target_property(driver_sources drivers SOURCES)
list(REMOVE_ITEM driver_sources ${row_sources})
set_target_properties(drivers PROPERTIES SOURCES "${driver_sources}")
target_link_libraries(drivers PUBLIC table_rows)
