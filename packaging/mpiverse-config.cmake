# find_package(mpiverse) gives the library mpiverse::mpi, the programs mpiverse::mpiverse and mpiverse::mpiverse-exec, and
#
#   mpiverse_add_check(NAME name RANKS n [FLAGS flag...] COMMAND target-or-program [arg...])
#
# which adds the test `mpiverse check -np n flag... program arg...`.
if(CMAKE_VERSION VERSION_LESS 3.18)
  set(mpiverse_FOUND FALSE)
  set(mpiverse_NOT_FOUND_MESSAGE "mpiverse's package needs CMake 3.18")
  return()
endif()
cmake_policy(VERSION 3.18)

# This folder may have been reached through a link, such as /lib, beside which the rest of the prefix is not.
get_filename_component(_mpiverse_targets "${CMAKE_CURRENT_LIST_DIR}/mpiverse-targets.cmake" REALPATH)
include("${_mpiverse_targets}")
unset(_mpiverse_targets)

function(mpiverse_add_check)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "NAME;RANKS" "FLAGS;COMMAND")
  if(DEFINED given_UNPARSED_ARGUMENTS OR NOT DEFINED given_NAME OR NOT DEFINED given_RANKS OR NOT DEFINED given_COMMAND)
    message(FATAL_ERROR "usage: mpiverse_add_check(NAME name RANKS n [FLAGS flag...] COMMAND target-or-program [arg...])")
  endif()
  # Each word is quoted, because expanding a list would drop the empty ones.
  set(words "")
  foreach(word IN LISTS given_FLAGS ITEMS --)
    string(APPEND words " [==[${word}]==]")
  endforeach()
  set(is_program TRUE)
  foreach(word IN LISTS given_COMMAND)
    if(is_program AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    endif()
    set(is_program FALSE)
    string(APPEND words " [==[${word}]==]")
  endforeach()
  cmake_language(EVAL CODE "add_test(NAME [==[${given_NAME}]==] COMMAND mpiverse::mpiverse check
                                     -np [==[${given_RANKS}]==] --label [==[${given_NAME}]==] ${words})")
endfunction()
