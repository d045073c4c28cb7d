# What is installed on Linux: Debian's names, and links for those that others expect.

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

function(perigee_install_aliases directory file)
  cmake_path(GET file FILENAME name)
  perigee_install_links("${directory}" "${directory}/${name}" ${ARGN})
endfunction()

function(perigee_spell abi)
  set(library_name lua${abi} PARENT_SCOPE)
  set(linked_file liblua${abi}.so PARENT_SCOPE)
  set(static_flags "-Wl,--export-dynamic -lm -ldl" PARENT_SCOPE)
  # Our soname is the system's, so without an rpath a program would silently run the system's Lua.
  if(NOT CMAKE_INSTALL_FULL_LIBDIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    set(rpath " -Wl,-rpath,\${libdir}" PARENT_SCOPE)
  endif()
endfunction()

# A prefix of links for builds that expect upstream's layout. It has the versioned names too:
# FindLua tries those in every prefix before any plain name, and would find another Lua's.
function(perigee_install_upstream_layout abi)
  set(prefix "${CMAKE_INSTALL_LIBDIR}/perigee/${abi}")
  set(library "${CMAKE_INSTALL_LIBDIR}/liblua${abi}")
  foreach(header IN LISTS header_names ITEMS perigee.h)
    foreach(directory include include/lua${abi})
      perigee_install_links("${prefix}/${directory}"
        "${CMAKE_INSTALL_INCLUDEDIR}/lua${abi}/${header}" ${header})
    endforeach()
  endforeach()
  perigee_install_links("${prefix}/lib" "${library}.so.0"
    liblua.so liblua${abi}.so liblua${abi}.so.0)
  perigee_install_links("${prefix}/lib" "${library}.a" liblua.a)
endfunction()

function(perigee_install_libraries abi)
  foreach(name lua${abi} lua${abi}-c++)
    if(TARGET ${name})
      install(TARGETS ${name} ${name}-static EXPORT Lua${abi})
      install(FILES "$<TARGET_FILE:${name}>.debug" DESTINATION "${CMAKE_INSTALL_LIBDIR}/.debug")
    endif()
  endforeach()

  # The names that other distributions give the library.
  set(library "${CMAKE_INSTALL_LIBDIR}/liblua${abi}")
  perigee_install_links("${CMAKE_INSTALL_LIBDIR}" "${library}.so.0" liblua.so.${abi} liblua-${abi}.so)
  if(abi STREQUAL unversioned_abi)
    perigee_install_links("${CMAKE_INSTALL_LIBDIR}" "${library}.so.0" liblua.so)
    perigee_install_links("${CMAKE_INSTALL_LIBDIR}" "${library}.a" liblua.a)
  endif()
  perigee_install_upstream_layout(${abi})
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
