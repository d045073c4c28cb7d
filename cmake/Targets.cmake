# The libraries and commands of one ABI.
#
# Cargo makes one static archive, without `std`, and every library is linked from it. The file for each
# system does that, in perigee_add_libraries(<abi> <archive>) and perigee_add_commands(<abi>). It also sets
# `archive_features`, the cargo features that the archive needs there.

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

# Gives a library its headers and its names.
function(perigee_present target abi export_name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${export_name}
    RUNTIME_OUTPUT_DIRECTORY bin LIBRARY_OUTPUT_DIRECTORY lib ARCHIVE_OUTPUT_DIRECTORY lib)
  perigee_header_directory(${abi} headers)
  # The second directory has perigee.h, which is the same for every ABI.
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${headers};${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lua${abi}>")
  perigee_alias(library ${target} ${abi} ${export_name})
endfunction()

function(perigee_add_targets abi)
  # Partial RELRO makes calls to libc bind lazily, so a process pages in only the functions it uses.
  # Nearly all of our own code is resident in every process. Code that matters for speed asks to be
  # inlined, so doing less of that unasked makes the library a seventh smaller and no slower.
  perigee_cargo(lua${abi}-archive ${abi} OUTPUT_DIRECTORY directory FILES liblua.a
    ARGUMENTS rustc --lib --crate-type staticlib --no-default-features ${archive_features}
      -- -C debuginfo=line-tables-only -C strip=none -C force-unwind-tables=yes -C relro-level=partial
      -C llvm-args=-inline-threshold=60 -C llvm-args=-unroll-runtime=false)
  perigee_add_libraries(${abi} "${directory}/liblua.a")
  if(PERIGEE_COMMANDS)
    perigee_add_commands(${abi})
  endif()
endfunction()
