# What `cmake --install` and the package put where.
set(MILLWATCH_UNIT_DIR lib/systemd/system CACHE STRING "Where systemd's units go, from the prefix")

find_program(SCDOC scdoc REQUIRED)
# This first line has man run tbl, for a page's tables. scdoc leaves it out.
set(preamble ${PROJECT_BINARY_DIR}/man-preamble)
file(WRITE ${preamble} "'\\\" t\n")
file(GLOB manual_sources CONFIGURE_DEPENDS docs/man/*.scd)
foreach(source IN LISTS manual_sources)
  get_filename_component(page ${source} NAME_WLE)
  string(REGEX MATCH "[0-9]$" section ${page})
  add_custom_command(OUTPUT ${page} COMMAND cat ${preamble} > ${page} COMMAND ${SCDOC} < ${source} >> ${page}
                     DEPENDS ${source})
  list(APPEND manuals ${page})
  install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(manuals DEPENDS ${manuals})
# Building just the programs then leaves all that there is to install.
add_dependencies(millwatch manuals)

file(GLOB guides CONFIGURE_DEPENDS docs/*.*)
install(TARGETS millwatch millwatchd millwatch-web millwatch-publish)
install(FILES ${guides} DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY config/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES daemon/cli/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME millwatch)
install(FILES systemd/millwatch.sysusers DESTINATION lib/sysusers.d RENAME millwatch.conf)
install(DIRECTORY systemd/ DESTINATION lib/systemd/catalog FILES_MATCHING PATTERN *.catalog)

configure_file(cmake/install_site.cmake.in install_site.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_site.cmake)
