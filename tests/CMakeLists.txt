set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
add_compile_definitions(SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB support_files CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_files})
target_link_libraries(test_support PUBLIC cli cmocka svm)

# unit/models/test_svr.c is the program and the test unit-models-svr.
file(GLOB_RECURSE c_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*.c scenario/*.c)
foreach(file IN LISTS c_tests)
  string(REGEX REPLACE "test_|\\.c$" "" name ${file})
  string(REPLACE "/" "-" name ${name})
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_executable(estimate-past integration/estimate_past.c)
target_link_libraries(estimate-past PRIVATE cli)

# Debian's own interpreter is the one that sees Debian's Python packages.
file(GLOB python_tests CONFIGURE_DEPENDS integration/test_*.py)
foreach(file IN LISTS python_tests)
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "integration-\\1" name ${file})
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "MILLWATCH_BIN=${CMAKE_BINARY_DIR}/bin;MILLWATCH_SANITIZE=${MILLWATCH_SANITIZE}")
endforeach()

# bench/models.c is the program bench-models, built on request by the target `benchmarks`.
add_custom_target(benchmarks)
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(file IN LISTS benchmarks)
  get_filename_component(name ${file} NAME_WE)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(bench-${name} PRIVATE test_support floatfann)
  add_dependencies(benchmarks bench-${name})
endforeach()
add_executable(record-past EXCLUDE_FROM_ALL bench/tools/record_past.c)
target_link_libraries(record-past PRIVATE test_support)
add_dependencies(benchmarks record-past)

# fuzz/config.c is the libFuzzer program fuzz-config.
if(MILLWATCH_SANITIZE MATCHES "fuzzer-no-link")
  add_custom_target(fuzzers)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
  foreach(file IN LISTS fuzzers)
    get_filename_component(name ${file} NAME_WE)
    add_executable(fuzz-${name} ${file})
    target_link_libraries(fuzz-${name} PRIVATE cli -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
  endforeach()
  target_link_libraries(fuzz-workbook PRIVATE zip)
endif()
