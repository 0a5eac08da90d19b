pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

sources_in(UNIT_SOURCES unit)
add_executable(unit_tests ${UNIT_SOURCES} ${PROJECT_SOURCE_DIR}/sim/agenda.c)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(unit_tests PRIVATE model wire PkgConfig::CUNIT)
add_test(NAME unit COMMAND unit_tests)

file(GLOB PROGRAMS CONFIGURE_DEPENDS programs/*.c programs/*.cpp)
list(FILTER PROGRAMS EXCLUDE REGEX "/host_library\\.c$")
add_mpi_programs(${PROGRAMS})
add_library(host_library SHARED programs/host_library.c)
set_target_properties(host_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
target_link_libraries(host_state PRIVATE host_library)
target_link_options(host_state PRIVATE LINKER:-rpath,${PROJECT_BINARY_DIR}/programs)

file(GLOB SUITES CONFIGURE_DEPENDS test_*.py)
foreach(suite IN LISTS SUITES)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT MPIVERSE_BUILD=${PROJECT_BINARY_DIR})
endforeach()
# Real MPICH spins while it waits, and its ranks need the cores.
set_tests_properties(test_differential PROPERTIES RUN_SERIAL ON)
