# What `cmake --install` copies. Nothing in it holds the prefix.
include(CMakePackageConfigHelpers)

set(STAGED ${PROJECT_BINARY_DIR}/packaging)
set(CMAKE_PACKAGE_DIR ${LIB_DIR}/cmake/mpiverse)

set_target_properties(mpich PROPERTIES EXPORT_NAME mpi)
target_compile_options(mpich INTERFACE $<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:C>:-fno-delete-null-pointer-checks>>)
install(TARGETS mpich mpiverse mpiverse-exec EXPORT mpiverse-targets
        RUNTIME DESTINATION ${BIN_DIR} LIBRARY DESTINATION ${PRIVATE_DIR} INCLUDES DESTINATION ${HEADER_DIR})
install(TARGETS mpiverse-cc mpiverse-cxx DESTINATION ${BIN_DIR})
list(REMOVE_ITEM STAND_INS mpich)
install(TARGETS core ${STAND_INS} DESTINATION ${PRIVATE_DIR})
install(FILES ${STAND_IN_LINKS} DESTINATION ${PRIVATE_DIR})
install(TARGETS mpiverse-hooks mpiverse-files mpiverse-simgrid mpiverse-predictor DESTINATION ${PRIVATE_DIR})
# Left to change a run path when installing, CMake would pad it with an empty entry, which means the working directory.
set_target_properties(mpiverse mpiverse-exec mpiverse-cc mpiverse-cxx mpiverse-simgrid PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(FILES src/hooks/accesses.specs sim/calibrate/benchmark/calibration_benchmark.c DESTINATION ${PRIVATE_DIR})
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/bin DESTINATION ${PRIVATE_DIR})
install(DIRECTORY include/ ${GENERATED}/include/ DESTINATION ${HEADER_DIR})

install(DIRECTORY sim/platforms examples DESTINATION ${DATA_DIR}/mpiverse PATTERN *.schedule EXCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${DOC_DIR})
install(DIRECTORY docs DESTINATION ${DOC_DIR})
file(REMOVE_RECURSE ${STAGED}/links)
link_within(${STAGED}/links ${DOC_DIR}/examples ${DATA_DIR}/mpiverse/examples) # where the manual's links lead
link_within(${STAGED}/links ${DOC_DIR}/sim/platforms ${DATA_DIR}/mpiverse/platforms)
install(DIRECTORY ${STAGED}/links/${DOC_DIR}/ DESTINATION ${DOC_DIR})

add_custom_command(
  OUTPUT ${STAGED}/mpiverse.1 ${STAGED}/completion.bash
  COMMAND Python3::Interpreter packaging/from_help.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${STAGED}
  DEPENDS mpiverse mpiverse-exec packaging/from_help.py packaging/mpiverse.1 packaging/completion.bash
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
add_custom_target(from_help ALL DEPENDS ${STAGED}/mpiverse.1 ${STAGED}/completion.bash)
install(FILES ${STAGED}/mpiverse.1 DESTINATION ${MAN_DIR}/man1)
file(CONFIGURE OUTPUT ${STAGED}/alias.1 CONTENT ".so man1/mpiverse.1\n")
foreach(name mpiverse-cc mpiverse-c++ mpiverse-exec)
  install(FILES ${STAGED}/alias.1 DESTINATION ${MAN_DIR}/man1 RENAME ${name}.1)
endforeach()
foreach(name mpiverse mpiverse-exec) # bash-completion loads the file that has the command's name
  install(FILES ${STAGED}/completion.bash DESTINATION ${DATAROOT_DIR}/bash-completion/completions RENAME ${name})
endforeach()

path_between(PREFIX_FROM_PKGCONFIG ${LIB_DIR}/pkgconfig "")
configure_file(packaging/mpiverse.pc.in ${STAGED}/mpiverse.pc @ONLY)
install(FILES ${STAGED}/mpiverse.pc DESTINATION ${LIB_DIR}/pkgconfig)

write_basic_package_version_file(${STAGED}/mpiverse-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT mpiverse-targets NAMESPACE mpiverse:: DESTINATION ${CMAKE_PACKAGE_DIR})
install(FILES packaging/mpiverse-config.cmake ${STAGED}/mpiverse-config-version.cmake DESTINATION ${CMAKE_PACKAGE_DIR})
