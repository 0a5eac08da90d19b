# Keeps a build folder right when packages arrive or go. CMake looks again for what pkg-config has not found, but only
# when something makes it configure, and it trusts for ever what has been found.

# The cache's entries whose names match.
function(cache_entries variable pattern)
  get_cmake_property(entries CACHE_VARIABLES)
  list(FILTER entries INCLUDE REGEX "${pattern}")
  set(${variable} ${entries} PARENT_SCOPE)
endfunction()

function(forget pattern)
  cache_entries(entries "${pattern}")
  foreach(entry IN LISTS entries)
    unset(${entry} CACHE)
  endforeach()
endfunction()

# The others are kept, for they may have been found through a PKG_CONFIG_PATH that is no longer set.
function(forget_packages_that_have_gone)
  cache_entries(packages "^__pkg_config_checked_")
  list(TRANSFORM packages REPLACE "^__pkg_config_checked_" "")
  foreach(package IN LISTS packages)
    cache_entries(libraries "^pkgcfg_lib_${package}_")
    set(paths ${${package}_INCLUDE_DIRS})
    foreach(library IN LISTS libraries)
      list(APPEND paths ${${library}})
    endforeach()
    foreach(path IN LISTS paths)
      if(path AND NOT EXISTS "${path}")
        forget("^(__pkg_config_checked_${package}$|pkgcfg_lib_${package}_)")
      endif()
    endforeach()
  endforeach()
endfunction()

# Makes a build configure again when one of these packages arrives or goes.
function(watch_packages)
  pkg_get_variable(usual pkg-config pc_path)
  string(REPLACE ":" ";" folders "$ENV{PKG_CONFIG_PATH}:${usual}")
  foreach(folder IN LISTS folders)
    foreach(package IN LISTS ARGN)
      if(folder)
        file(GLOB unused CONFIGURE_DEPENDS "${folder}/${package}.pc")
      endif()
    endforeach()
  endforeach()
endfunction()

forget_packages_that_have_gone()
watch_packages(cunit mpich ompi-c simgrid)
