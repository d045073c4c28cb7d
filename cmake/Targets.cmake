# The libraries and commands of one ABI.
#
# Cargo makes one static archive, without `std`, and every library is linked from it. rustc cannot
# give a shared library Debian's symbol versions itself.

# Linking this in turns the C flavour into the C++ one.
add_library(perigee-exceptions OBJECT src/sys/gate/exceptions.cpp)
set_target_properties(perigee-exceptions PROPERTIES
  POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
target_compile_options(perigee-exceptions PRIVATE -O2 -fexceptions)

function(perigee_header_directory abi variable)
  set(directory "${PROJECT_SOURCE_DIR}/include")
  if(IS_DIRECTORY "${directory}/${abi}")
    string(APPEND directory "/${abi}")
  endif()
  set(${variable} "${directory}" PARENT_SCOPE)
endfunction()

# Names a target Lua5.x::<name>, and Lua::<name> too for the default ABI.
function(perigee_alias kind target abi name)
  cmake_language(CALL add_${kind} Lua${abi}::${name} ALIAS ${target})
  if(abi STREQUAL default_abi)
    cmake_language(CALL add_${kind} Lua::${name} ALIAS ${target})
  endif()
endfunction()

# The shared and the static library of one flavour: C, or CXX.
function(perigee_add_libraries abi language archive)
  if(language STREQUAL "CXX")
    set(name lua${abi}-c++)
    set(gate $<TARGET_OBJECTS:perigee-exceptions>)
    set(export_names CXX CXXStatic)
  else()
    set(name lua${abi})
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
  add_dependencies(${name}-objects lua${abi}-archive perigee-exceptions)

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

  perigee_header_directory(${abi} headers)
  set(targets ${name} ${name}-static)
  foreach(target export_name IN ZIP_LISTS targets export_names)
    add_dependencies(${target} ${name}-objects)
    set_target_properties(${target} PROPERTIES
      OUTPUT_NAME ${name} EXPORT_NAME ${export_name} LINKER_LANGUAGE ${language}
      LIBRARY_OUTPUT_DIRECTORY lib ARCHIVE_OUTPUT_DIRECTORY lib)
    # The second directory has perigee.h, which is the same for every ABI.
    target_include_directories(${target} INTERFACE
      "$<BUILD_INTERFACE:${headers};${PROJECT_SOURCE_DIR}/include>"
      "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lua${abi}>")
    perigee_alias(library ${target} ${abi} ${export_name})
  endforeach()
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

function(perigee_add_targets abi)
  # Partial RELRO makes calls to libc bind lazily, so a process pages in only the functions it uses.
  # Nearly all of our own code is resident in every process. Code that matters for speed asks to be
  # inlined, so doing less of that unasked makes the library a seventh smaller and no slower.
  perigee_cargo(lua${abi}-archive ${abi} OUTPUT_DIRECTORY directory FILES liblua.a
    ARGUMENTS rustc --lib --crate-type staticlib --no-default-features
      -- -C debuginfo=line-tables-only -C strip=none -C force-unwind-tables=yes -C relro-level=partial
      -C llvm-args=-inline-threshold=60 -C llvm-args=-unroll-runtime=false)
  configure_file(cmake/exports.map.in exports-${abi}.map @ONLY)
  perigee_add_libraries(${abi} C "${directory}/liblua.a")
  perigee_add_libraries(${abi} CXX "${directory}/liblua.a")
  if(PERIGEE_COMMANDS)
    perigee_add_commands(${abi})
  endif()
endfunction()
