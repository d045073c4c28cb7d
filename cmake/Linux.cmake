# The libraries and commands on Linux. rustc cannot give a shared library Debian's symbol versions itself.

include(cmake/LinuxInstall.cmake)

set(archive_features "")

if(PERIGEE_CXX)
  enable_language(CXX)
  # Linking this in turns the C flavour into the C++ one.
  add_library(perigee-exceptions OBJECT src/sys/gate/exceptions.cpp)
  set_target_properties(perigee-exceptions PROPERTIES
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(perigee-exceptions PRIVATE -O2 -fexceptions)
endif()

# The shared and the static library of one flavour: C, or CXX.
function(perigee_add_flavour abi language archive)
  if(language STREQUAL "CXX")
    set(name lua${abi}-c++)
    set(gate_target perigee-exceptions)
    set(gate $<TARGET_OBJECTS:perigee-exceptions>)
    set(export_names CXX CXXStatic)
  else()
    set(name lua${abi})
    set(gate_target "")
    set(gate "")
    set(export_names Lua Static)
  endif()

  # The API as one object in which nothing else is global, so that it cannot clash with another
  # Rust archive. `lua_newstate` draws in the rest, which link-time optimisation has merged.
  set(object "${PROJECT_BINARY_DIR}/${name}.o")
  set(weak_object "${PROJECT_BINARY_DIR}/${name}-static.o")
  add_custom_command(OUTPUT "${object}" "${weak_object}"
    COMMAND "${CMAKE_LINKER}" -r --force-group-allocation -u lua_newstate
      -T "${PROJECT_SOURCE_DIR}/cmake/seldom.ld" -o "${object}" ${gate} "${archive}"
    COMMAND "${CMAKE_OBJCOPY}" -R .llvmbc -R .llvmcmd --localize-hidden --wildcard
      --keep-global-symbol=lua* --keep-global-symbol=perigee_* "${object}"
    COMMAND "${CMAKE_OBJCOPY}" --strip-debug --wildcard --weaken-symbol=luaL_openlibs --weaken-symbol=luaopen_*
      --weaken-symbol=luaL_openselectedlibs "${object}" "${weak_object}"
    DEPENDS "${archive}" ${gate} cmake/seldom.ld
    VERBATIM)
  add_custom_target(${name}-objects DEPENDS "${object}" "${weak_object}")
  add_dependencies(${name}-objects lua${abi}-archive ${gate_target})

  add_library(${name} SHARED "${object}")
  set_target_properties(${name} PROPERTIES SOVERSION 0 VERSION 0.0.0)
  target_link_libraries(${name} PRIVATE m ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE
    "LINKER:--version-script=${PROJECT_BINARY_DIR}/exports-${abi}.map"
    "LINKER:--dynamic-list=${PROJECT_SOURCE_DIR}/cmake/replaceable.list"
    LINKER:--gc-sections,--as-needed,-O1,-z,defs,-z,relro,-z,noexecstack,--build-id)
  # Debuggers find the line tables in this file by the link. The library keeps its symbols.
  set(debug_file "$<TARGET_FILE:${name}>.debug")
  add_custom_command(TARGET ${name} POST_BUILD
    COMMAND "${CMAKE_OBJCOPY}" --only-keep-debug --compress-debug-sections "$<TARGET_FILE:${name}>" "${debug_file}"
    COMMAND "${CMAKE_OBJCOPY}" --strip-debug "--add-gnu-debuglink=${debug_file}" "$<TARGET_FILE:${name}>"
    VERBATIM)

  add_library(${name}-static STATIC "${weak_object}")
  target_link_libraries(${name}-static INTERFACE m ${CMAKE_DL_LIBS})
  # C modules find the API in the program.
  target_link_options(${name}-static INTERFACE LINKER:--export-dynamic)
  if(language STREQUAL "CXX")
    target_link_libraries(${name}-static INTERFACE stdc++)
  endif()

  set(targets ${name} ${name}-static)
  foreach(target export_name IN ZIP_LISTS targets export_names)
    add_dependencies(${target} ${name}-objects)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE ${language})
    perigee_present(${target} ${abi} ${export_name})
  endforeach()
endfunction()

function(perigee_add_libraries abi archive)
  configure_file(cmake/exports.map.in exports-${abi}.map @ONLY)
  perigee_add_flavour(${abi} C "${archive}")
  if(PERIGEE_CXX)
    perigee_add_flavour(${abi} CXX "${archive}")
  endif()
endfunction()

function(perigee_add_commands abi)
  # Link-time optimisation would double the time of this build, and make `lua` about 1% faster.
  perigee_cargo(lua${abi}-commands ${abi} OUTPUT_DIRECTORY directory
    FILES lua luac ARGUMENTS build --bins --config profile.release.lto=false)
  if(PROJECT_IS_TOP_LEVEL OR PERIGEE_INSTALL)
    set_target_properties(lua${abi}-commands PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
  set(commands lua luac)
  set(names Interpreter Compiler)
  foreach(command name IN ZIP_LISTS commands names)
    set(target ${command}${abi}-command)
    add_executable(${target} IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${directory}/${command}")
    add_dependencies(${target} lua${abi}-commands)
    perigee_alias(executable ${target} ${abi} ${name})
  endforeach()
endfunction()
