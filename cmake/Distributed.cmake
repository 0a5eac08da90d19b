# A carrier for each real MPI that is found; `mpiverse check --distributed` picks the one that fits its mpiexec.
option(MPIVERSE_DISTRIBUTED "Build what `check --distributed` needs, if there is a real MPI" ON)
if(NOT MPIVERSE_DISTRIBUTED)
  return()
endif()

function(add_carrier name library)
  set(target mpiverse-carrier-${name})
  add_executable(${target} src/carrier/carrier.c)
  # Without the project's own mpi.h.
  set_target_properties(${target} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src
                                             RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  target_link_libraries(${target} PRIVATE ${library})
  add_dependencies(mpiverse ${target})
  install(TARGETS ${target} DESTINATION ${PRIVATE_DIR})
  message(STATUS "check --distributed is built for this MPI: ${name}")
endfunction()

pkg_check_modules(REAL_MPICH QUIET IMPORTED_TARGET mpich)
pkg_check_modules(REAL_OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
if(REAL_MPICH_FOUND)
  add_carrier(mpich PkgConfig::REAL_MPICH)
endif()
if(REAL_OPEN_MPI_FOUND)
  add_carrier(openmpi PkgConfig::REAL_OPEN_MPI)
endif()

# Any other, such as a cluster's own. It is preferred if MPI_C_COMPILER or MPI_HOME names it.
if(DEFINED MPI_C_COMPILER OR DEFINED MPI_HOME OR NOT (REAL_MPICH_FOUND OR REAL_OPEN_MPI_FOUND))
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND AND NOT MPI_C_LIBRARIES MATCHES "/mpiverse/libmpich")
    add_carrier(other MPI::MPI_C)
  endif()
endif()
