# The libraries that have the names and the symbols of real ones; see src/wire/interfaces.h.
set(STAND_IN_FILES stand_in_mpich.c stand_in_openmpi.c stand_in_openmpi_fortran.c stand_in_standard.c)
list(TRANSFORM STAND_IN_FILES PREPEND ${GENERATED}/)
file(GLOB ABI_TABLES CONFIGURE_DEPENDS src/abi/*.txt src/abi/*.py)
add_custom_command(
  OUTPUT ${GENERATED}/abi_stamp
  BYPRODUCTS ${STAND_IN_FILES}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=src/api ${Python3_EXECUTABLE} -B src/abi/generate_stand_ins.py ${GENERATED}
  COMMAND ${CMAKE_COMMAND} -E touch ${GENERATED}/abi_stamp
  DEPENDS src/api/generate.py src/api/calls.txt ${ABI_TABLES}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)
add_custom_target(generated_abi DEPENDS ${GENERATED}/abi_stamp)

# As a filter, each puts mpiverse's library in front of itself, and so of the C library, even if that is not preloaded.
function(add_stand_in target file)
  add_library(${target} SHARED ${ARGN})
  add_dependencies(${target} generated generated_abi)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX "" INSTALL_RPATH $ORIGIN
                                             INSTALL_RPATH_USE_LINK_PATH OFF BUILD_WITH_INSTALL_RPATH ON)
  target_compile_options(${target} PRIVATE -fno-lto)
  target_link_options(${target} PRIVATE LINKER:--filter,libmpiverse.so LINKER:-z,now LINKER:-Bsymbolic-functions)
  add_dependencies(${target} core)
  set(STAND_INS ${STAND_INS} ${target} PARENT_SCOPE)
endfunction()

add_stand_in(mpich libmpich.so.12 ${GENERATED}/stand_in_mpich.c src/abi/mpich_variables.c)
add_stand_in(upstream_mpich libmpi.so.12 ${GENERATED}/stand_in_mpich.c src/abi/mpich_variables.c)
add_stand_in(openmpi libmpi.so.40 ${GENERATED}/stand_in_openmpi.c src/abi/stand_ins/openmpi_functions.c)
add_stand_in(openmpi_fortran libmpi_mpifh.so.40 ${GENERATED}/stand_in_openmpi_fortran.c)
target_link_libraries(openmpi_fortran PRIVATE openmpi)
add_stand_in(standard_abi libmpi_abi.so.1 ${GENERATED}/stand_in_standard.c)

link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/libmpich.so ${PRIVATE_DIR}/libmpich.so.12)
set(STAND_IN_LINKS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmpich.so)
# Cray's names, for a machine that does not have its libraries.
foreach(name mpi_amd.so.12 mpi_aocc.so.12 mpi_cray.so.12 mpi_gnu.so.12 mpi_gnu_91.so.12 mpi_gnu_103.so.12
             mpi_gnu_112.so.12 mpi_gnu_123.so.12 mpi_intel.so.12 mpi_nvidia.so.12 mpich_cray.so.3 mpich_gnu_71.so.3
             mpich_gnu_82.so.3 mpich_intel.so.3)
  link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/lib${name} ${PRIVATE_DIR}/libmpi.so.12)
  list(APPEND STAND_IN_LINKS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name})
endforeach()
