# The Debian package that `cpack` makes of the installation.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "") # it would pack the build folder too; `git archive` does that job
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT Unspecified CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION "\
mpiverse runs an unmodified MPI program in every way that MPI allows, and finds
the deadlocks, races and wrong error handling that real runs hide. It also runs
a program in simulated time on a SimGrid platform.

It has the binary interfaces of MPICH and Open MPI, and leaves the system's MPI
as it is.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/before_packing.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev | libc-dev") # the script adds the libraries
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libmpich-dev, mpich")
include(CPack)
