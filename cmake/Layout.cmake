# Where everything lies, relative to the prefix. The build tree is laid out as an installation is, and each part finds
# the rest by relative paths, so both can be moved. What has MPICH's names is in folders that nothing searches by default.
include(GNUInstallDirs)

foreach(kind BIN LIB INCLUDE DATAROOT DATA MAN DOC)
  file(RELATIVE_PATH ${kind}_DIR "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${kind}DIR}")
  if(NOT IS_ABSOLUTE "${CMAKE_INSTALL_${kind}DIR}") # the full form has a /usr in front if the prefix is /
    set(${kind}_DIR "${CMAKE_INSTALL_${kind}DIR}")
  endif()
  if(${kind}_DIR MATCHES "^\\.\\.(/|$)")
    message(FATAL_ERROR "CMAKE_INSTALL_${kind}DIR is ${CMAKE_INSTALL_${kind}DIR}, and must be inside the prefix "
                        "${CMAKE_INSTALL_PREFIX}, because mpiverse finds its parts by relative paths")
  endif()
endforeach()
set(PRIVATE_DIR ${LIB_DIR}/mpiverse)
set(HEADER_DIR ${INCLUDE_DIR}/mpiverse)

function(path_between variable from to)
  file(RELATIVE_PATH path "/${from}" "/${to}")
  string(REGEX REPLACE "/$" "" path "${path}")
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()

# Makes `link` lead to `target` by a relative path. Both are relative to `root`.
function(link_within root link target)
  get_filename_component(folder ${link} DIRECTORY)
  path_between(path ${folder} ${target})
  file(MAKE_DIRECTORY ${root}/${folder})
  file(CREATE_LINK ${path} ${root}/${link} SYMBOLIC)
endfunction()

path_between(LIB_FROM_BIN ${BIN_DIR} ${PRIVATE_DIR})
path_between(BIN_FROM_LIB ${PRIVATE_DIR} ${BIN_DIR})
path_between(INCLUDE_FROM_BIN ${BIN_DIR} ${HEADER_DIR})
add_compile_definitions(MV_LIB_FROM_BIN="${LIB_FROM_BIN}" MV_BIN_FROM_LIB="${BIN_FROM_LIB}"
                        MV_INCLUDE_FROM_BIN="${INCLUDE_FROM_BIN}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${BIN_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PRIVATE_DIR})
set(PUBLIC_HEADERS ${PROJECT_BINARY_DIR}/${HEADER_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for a SimGrid that is not the system's

# The private folder is an MPI_HOME, with the usual names for builds that know no others.
link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/bin/mpicc ${BIN_DIR}/mpiverse-cc)
link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/bin/mpicxx ${BIN_DIR}/mpiverse-c++)
link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/bin/mpic++ ${BIN_DIR}/mpiverse-c++)
link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/bin/mpiexec ${BIN_DIR}/mpiverse-exec)
link_within(${PROJECT_BINARY_DIR} ${PRIVATE_DIR}/bin/mpirun ${BIN_DIR}/mpiverse-exec)

# A project that names only the C wrapper would get another MPI for C++. FindMPI looks for the usual names in ../sbin
# from mpiexec, and in sbin below each folder of PATH. These are not installed, since a prefix's sbin is on root's PATH.
link_within(${PROJECT_BINARY_DIR} sbin/mpicc ${BIN_DIR}/mpiverse-cc)
link_within(${PROJECT_BINARY_DIR} sbin/mpicxx ${BIN_DIR}/mpiverse-c++)
link_within(${PROJECT_BINARY_DIR} ${BIN_DIR}/sbin sbin)
