# What one ABI installs. Every link and every path in a file is relative, so the tree can be moved.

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

# perigee_install_links(<directory> <target> <name>...): links in <directory> to <target>.
# Both are relative to the prefix.
function(perigee_install_links directory target)
  cmake_path(ABSOLUTE_PATH directory BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE from)
  cmake_path(ABSOLUTE_PATH target BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY "${from}")
  set(staging "${PROJECT_BINARY_DIR}/links/${directory}")
  file(MAKE_DIRECTORY "${staging}")
  foreach(name IN LISTS ARGN)
    file(CREATE_LINK "${target}" "${staging}/${name}" SYMBOLIC)
    install(FILES "${staging}/${name}" DESTINATION "${directory}")
  endforeach()
endfunction()

function(perigee_install_pkg_config abi release flavour)
  set(directory "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH up "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" up "${up}")
  file(RELATIVE_PATH libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  file(RELATIVE_PATH includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  # Our soname is the system's, so without an rpath a program would silently run the system's Lua.
  if(NOT CMAKE_INSTALL_FULL_LIBDIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    set(rpath " -Wl,-rpath,\${libdir}")
  endif()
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
  perigee_install_links("${directory}" "${directory}/${file}" ${aliases})
endfunction()

function(perigee_install_cmake_package abi release)
  set(directory "${CMAKE_INSTALL_LIBDIR}/cmake/Lua${abi}")
  install(EXPORT Lua${abi} NAMESPACE Lua:: FILE LuaTargets.cmake DESTINATION "${directory}")
  string(REPLACE "." ";" parts ${release})
  list(POP_FRONT parts major minor patch)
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

# A prefix of links for builds that expect upstream's layout. It has the versioned names too:
# FindLua tries those in every prefix before any plain name, and would find another Lua's.
function(perigee_install_upstream_layout abi header_names)
  set(prefix "${CMAKE_INSTALL_LIBDIR}/perigee/${abi}")
  set(library "${CMAKE_INSTALL_LIBDIR}/liblua${abi}")
  foreach(header IN LISTS header_names)
    foreach(directory include include/lua${abi})
      perigee_install_links("${prefix}/${directory}"
        "${CMAKE_INSTALL_INCLUDEDIR}/lua${abi}/${header}" ${header})
    endforeach()
  endforeach()
  perigee_install_links("${prefix}/lib" "${library}.so.0"
    liblua.so liblua${abi}.so liblua${abi}.so.0)
  perigee_install_links("${prefix}/lib" "${library}.a" liblua.a)
endfunction()

function(perigee_install_commands abi)
  foreach(command lua luac)
    install(PROGRAMS "$<TARGET_FILE:${command}${abi}-command>"
      DESTINATION "${CMAKE_INSTALL_BINDIR}" RENAME ${command}${abi})
    set(manuals "${CMAKE_INSTALL_MANDIR}/man1")
    install(FILES docs/man/${command}.1 DESTINATION "${manuals}" RENAME ${command}${abi}.1)
    perigee_install_links("${CMAKE_INSTALL_LIBDIR}/perigee/${abi}/bin"
      "${CMAKE_INSTALL_BINDIR}/${command}${abi}" ${command} ${command}${abi})
    if(abi STREQUAL unversioned_abi)
      perigee_install_links("${CMAKE_INSTALL_BINDIR}"
        "${CMAKE_INSTALL_BINDIR}/${command}${abi}" ${command})
      perigee_install_links("${manuals}" "${manuals}/${command}${abi}.1" ${command}.1)
    endif()
  endforeach()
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

function(perigee_install abi)
  perigee_header_directory(${abi} headers)
  perigee_release(${abi} release)

  set(header_names lauxlib.h lua.h lua.hpp luaconf.h lualib.h)
  list(TRANSFORM header_names PREPEND "${headers}/" OUTPUT_VARIABLE header_files)
  install(FILES ${header_files} include/perigee.h
    DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lua${abi}")
  install(TARGETS lua${abi} lua${abi}-static lua${abi}-c++ lua${abi}-c++-static EXPORT Lua${abi})
  install(FILES "$<TARGET_FILE:lua${abi}>.debug" "$<TARGET_FILE:lua${abi}-c++>.debug"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/.debug")

  # The names that other distributions give the library.
  set(library "${CMAKE_INSTALL_LIBDIR}/liblua${abi}")
  perigee_install_links("${CMAKE_INSTALL_LIBDIR}" "${library}.so.0" liblua.so.${abi} liblua-${abi}.so)
  if(abi STREQUAL unversioned_abi)
    perigee_install_links("${CMAKE_INSTALL_LIBDIR}" "${library}.so.0" liblua.so)
    perigee_install_links("${CMAKE_INSTALL_LIBDIR}" "${library}.a" liblua.a)
  endif()
  if(abi STREQUAL default_abi)
    perigee_install_manual()
  endif()

  perigee_install_upstream_layout(${abi} "${header_names};perigee.h")
  perigee_install_pkg_config(${abi} ${release} "")
  perigee_install_pkg_config(${abi} ${release} "-c++")
  perigee_install_cmake_package(${abi} ${release})
  if(PERIGEE_COMMANDS)
    perigee_install_commands(${abi})
  endif()
endfunction()
