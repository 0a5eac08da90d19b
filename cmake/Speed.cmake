# An execution of a small program is some thousand calls of short functions, and a copy of the library's variables.
option(MPIVERSE_LTO "Optimise across files, which makes each link of the library take half a minute" ON)
if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR NOT CMAKE_BUILD_TYPE MATCHES "^Rel" OR MPIVERSE_SANITIZE)
  return()
endif()

# GCC's own flags are in a file of specs, which other tools can pass over.
set(SPEED_OPTIONS -specs=${CMAKE_CURRENT_LIST_DIR}/speed.specs -mcmodel=medium -fno-plt -fno-strict-aliasing)
target_compile_options(core PRIVATE ${SPEED_OPTIONS})
target_compile_options(model PRIVATE ${SPEED_OPTIONS})
target_link_options(model INTERFACE ${SPEED_OPTIONS} -flto=auto)

# None of these has assembly, stands in for the C library, looks at its own frame, or overwrites others' variables.
sources_in(INLINED_SOURCES src/mpi_model src/requests src/coll src/api src/audit sim checker/deadlock checker/explore checker/graph
           checker/inject checker/spin checker/strategy checker/windows checker/schedule checker/machine checker/report)
list(FILTER INLINED_SOURCES EXCLUDE REGEX "/(op_kernels|language_bindings)\\.c$")
list(APPEND INLINED_SOURCES src/base/alloc.c src/base/heap.c src/base/map.c src/base/region.c src/runtime/backlog.c
     src/runtime/ranks.c checker/worker/limits.c)
if(MPIVERSE_LTO)
  set_property(SOURCE ${INLINED_SOURCES} APPEND PROPERTY COMPILE_OPTIONS -flto)
endif()
