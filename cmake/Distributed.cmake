# An MPI relay, mpiverse-carrier-NAME, for each real MPI that is found.
# `mpiverse check --distributed` picks the one that fits its mpiexec.
option(MPIVERSE_DISTRIBUTED "Build what `check --distributed` needs, if there is a real MPI" ON)

function(add_relay name library)
  set(target mpiverse-carrier-${name})
  add_executable(${target} src/relay/relay.c)
  # Without the project's own mpi.h.
  set_target_properties(${target} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src
                                             RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  target_link_libraries(${target} PRIVATE ${library})
  add_dependencies(mpiverse ${target})
  install(TARGETS ${target} DESTINATION ${PRIVATE_DIR})
  message(STATUS "check --distributed is built for this MPI: ${name}")
endfunction()

# What FindMPI caches would pass for the user's choice the next time, and would outlast the library.
function(add_other_relay)
  set(compiler "$CACHE{MPI_C_COMPILER}")
  forget("^(MPI_C_.*(_DIRS?|_NAMES|_FLAGS|_OPTIONS|_DEFINITIONS)|MPI_.*_LIBRARY|MPI_RESULT_.*|MPIEXEC_EXECUTABLE)$")
  if(IS_ABSOLUTE "${compiler}" AND NOT EXISTS "${compiler}")
    message(WARNING "MPI_C_COMPILER is ${compiler}, which is not there; name another, or drop it with -UMPI_C_COMPILER")
    return()
  endif()
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND AND NOT MPI_C_LIBRARIES MATCHES "/mpiverse/libmpich")
    add_relay(other MPI::MPI_C)
  endif()
  if(NOT compiler)
    unset(MPI_C_COMPILER CACHE)
  endif()
endfunction()

if(MPIVERSE_DISTRIBUTED)
  pkg_check_modules(REAL_MPICH QUIET IMPORTED_TARGET mpich)
  pkg_check_modules(REAL_OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
  if(REAL_MPICH_FOUND)
    add_relay(mpich PkgConfig::REAL_MPICH)
  endif()
  if(REAL_OPEN_MPI_FOUND)
    add_relay(openmpi PkgConfig::REAL_OPEN_MPI)
  endif()

  # Any other, such as a cluster's own. It is preferred if MPI_C_COMPILER or MPI_HOME names it.
  if(MPI_C_COMPILER MATCHES "^(/usr)?/bin/mpicc$") # which only stands for one of the system's own
    unset(MPI_C_COMPILER CACHE)
  endif()
  if(MPI_C_COMPILER OR MPI_HOME OR NOT (REAL_MPICH_FOUND OR REAL_OPEN_MPI_FOUND))
    add_other_relay()
  endif()
endif()

# The launcher takes whichever relay it finds, so none may be left from before.
foreach(name mpich openmpi other)
  if(NOT TARGET mpiverse-carrier-${name})
    file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mpiverse-carrier-${name})
    install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${PRIVATE_DIR}/mpiverse-carrier-${name}\")")
  endif()
endforeach()
