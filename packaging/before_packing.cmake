# CPack runs this when it has installed the files that it is about to pack.
cmake_policy(VERSION 3.19)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
file(GLOB_RECURSE staged "${CPACK_TEMPORARY_DIRECTORY}/*")

# CPack's own search for dependencies would add scripts that run ldconfig, and would require each real MPI that a relay
# is linked with. A relay runs only under its MPI's mpiexec, which brings the library. The stand-in for Open MPI's
# Fortran library needs only the one beside it, which has the real libmpi's name.
set(binaries "")
foreach(file IN LISTS staged)
  file(READ "${file}" magic LIMIT 4 HEX)
  if(magic STREQUAL "7f454c46" AND NOT IS_SYMLINK "${file}" AND NOT file MATCHES "/(mpiverse-carrier-|libmpi_mpifh)[^/]*$")
    list(APPEND binaries "${file}")
  endif()
endforeach()
find_program(SHLIBDEPS dpkg-shlibdeps REQUIRED)
file(WRITE "${CPACK_TOPLEVEL_DIRECTORY}/debian/control" "") # it insists on one
execute_process(COMMAND "${SHLIBDEPS}" --ignore-missing-info -O ${binaries} WORKING_DIRECTORY "${CPACK_TOPLEVEL_DIRECTORY}"
                OUTPUT_VARIABLE libraries ERROR_VARIABLE complaint RESULT_VARIABLE failed)
if(failed OR NOT libraries MATCHES "shlibs:Depends=([^\n]+)")
  message(FATAL_ERROR "dpkg-shlibdeps cannot tell what the package depends on:\n${complaint}")
endif()
string(PREPEND CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}, ")

set(pages ${staged})
list(FILTER pages INCLUDE REGEX "/man1/[^/]*$")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
# Whatever the umask is.
execute_process(COMMAND chmod -R a+rX,go-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
