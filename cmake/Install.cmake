# What one ABI installs. Every link and every path in a file is relative, so the tree can be moved.
#
# The file for each system has the rest: perigee_install_libraries(<abi>), perigee_install_commands(<abi>),
# perigee_install_aliases(<directory> <file> <name>...) for the other names of a file that is installed there,
# and perigee_spell(<abi>), which sets the variables that the templates take from the system.

include(CMakePackageConfigHelpers)

# The ABI that `lua`, `liblua.so` and `lua.pc` stand for, if any.
set(unversioned_abi "")
if(default_abi IN_LIST main_abis)
  set(unversioned_abi ${default_abi})
endif()

# Sets <variable> to the release that an ABI's lua.h names, such as 5.4.8.
function(perigee_release abi variable)
  perigee_header_directory(${abi} headers)
  file(STRINGS "${headers}/lua.h" release_line REGEX "^#define LUA_RELEASE ")
  string(REGEX MATCH "[0-9.]+" release "${release_line}")
  set(${variable} ${release} PARENT_SCOPE)
endfunction()

function(perigee_install_pkg_config abi release flavour)
  set(directory "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH up "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" up "${up}")
  file(RELATIVE_PATH libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  file(RELATIVE_PATH includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  perigee_spell(${abi})
  if(flavour)
    set(cxx_runtime " -lstdc++")
  endif()

  set(file lua${abi}${flavour}.pc)
  configure_file(cmake/lua.pc.in ${file} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${file}" DESTINATION "${directory}")
  string(REPLACE "." "" digits ${abi})
  set(aliases lua-${abi}${flavour}.pc lua${digits}${flavour}.pc)
  if(abi STREQUAL unversioned_abi)
    list(APPEND aliases lua${flavour}.pc)
  endif()
  perigee_install_aliases("${directory}" "${PROJECT_BINARY_DIR}/${file}" ${aliases})
endfunction()

function(perigee_install_cmake_package abi release)
  set(directory "${CMAKE_INSTALL_LIBDIR}/cmake/Lua${abi}")
  install(EXPORT Lua${abi} NAMESPACE Lua:: FILE LuaTargets.cmake DESTINATION "${directory}")
  string(REPLACE "." ";" parts ${release})
  list(POP_FRONT parts major minor patch)
  perigee_spell(${abi})
  configure_package_config_file(cmake/LuaConfig.cmake.in Lua${abi}/LuaConfig.cmake
    INSTALL_DESTINATION "${directory}"
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
  set(releases "")
  foreach(other IN LISTS supported_abis)
    perigee_release(${other} other_release)
    list(APPEND releases ${other_release})
  endforeach()
  configure_file(cmake/LuaConfigVersion.cmake.in Lua${abi}/LuaConfigVersion.cmake @ONLY)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/Lua${abi}/" DESTINATION "${directory}")
endfunction()

# The README and all that it links to, in the layout of the source tree, so that the links hold.
function(perigee_install_manual)
  set(manual "${CMAKE_INSTALL_DATADIR}/doc/perigee")
  install(FILES LICENSE README.md DESTINATION "${manual}")
  install(DIRECTORY docs c-tests DESTINATION "${manual}" PATTERN man EXCLUDE PATTERN run.sh EXCLUDE)
  foreach(directory IN ITEMS benches tests/contract tests/hosts tests/lua)
    install(FILES ${directory}/README.md DESTINATION "${manual}/${directory}")
  endforeach()
endfunction()

set(header_names lauxlib.h lua.h lua.hpp luaconf.h lualib.h)

function(perigee_install abi)
  perigee_header_directory(${abi} headers)
  perigee_release(${abi} release)

  list(TRANSFORM header_names PREPEND "${headers}/" OUTPUT_VARIABLE header_files)
  install(FILES ${header_files} include/perigee.h
    DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lua${abi}")
  perigee_install_libraries(${abi})
  if(abi STREQUAL default_abi)
    perigee_install_manual()
  endif()
  perigee_install_pkg_config(${abi} ${release} "")
  if(TARGET lua${abi}-c++)
    perigee_install_pkg_config(${abi} ${release} "-c++")
  endif()
  perigee_install_cmake_package(${abi} ${release})
  if(PERIGEE_COMMANDS)
    perigee_install_commands(${abi})
  endif()
endfunction()
