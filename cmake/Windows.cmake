# The libraries and commands on Windows, with MinGW and under upstream's names. An alias is a copy.

if(NOT MINGW)
  message(FATAL_ERROR "On Windows Perigee is built with MinGW. Programs from any compiler can use its DLL.")
endif()
if(NOT PERIGEE_RUST_TARGET)
  set(PERIGEE_RUST_TARGET x86_64-pc-windows-gnu)
endif()

# The commands lie in the DLL, which their modules must share with them.
set(archive_features "")
if(PERIGEE_COMMANDS)
  set(archive_features --features alloc)
endif()

function(perigee_spell abi)
  string(REPLACE "." "" name lua${abi})
  set(library_name ${name} PARENT_SCOPE)
  set(linked_file lib${name}.dll.a PARENT_SCOPE)
endfunction()

function(perigee_add_libraries abi archive)
  perigee_spell(${abi})
  # The static library is cargo's archive. Link-time optimisation has left one name in it that could clash
  # with another Rust archive. It stays in parts, since `ld -r` damages the unwind tables of this format.
  set(nothing "${PROJECT_BINARY_DIR}/${library_name}.c")
  add_custom_command(OUTPUT "${nothing}" COMMAND "${CMAKE_COMMAND}" -E touch "${nothing}"
    DEPENDS "${archive}" VERBATIM)
  add_library(lua${abi}-static STATIC "${nothing}")
  add_dependencies(lua${abi}-static lua${abi}-archive)
  add_custom_command(TARGET lua${abi}-static POST_BUILD
    COMMAND "${CMAKE_OBJCOPY}" -R .llvmbc -R .llvmcmd --strip-debug
      --redefine-sym=rust_eh_personality=perigee_personality "${archive}" "$<TARGET_FILE:lua${abi}-static>"
    VERBATIM)

  add_library(lua${abi} SHARED "${nothing}")
  set_target_properties(lua${abi} PROPERTIES PREFIX "")
  target_link_libraries(lua${abi} PRIVATE lua${abi}-static)
  target_link_options(lua${abi} PRIVATE -static-libgcc LINKER:-u,lua_newstate,--strip-debug
    "LINKER:--export-all-symbols,--version-script=${PROJECT_SOURCE_DIR}/cmake/windows-exports.map")
  target_compile_definitions(lua${abi} INTERFACE LUA_BUILD_AS_DLL)

  set(targets lua${abi} lua${abi}-static)
  set(export_names Lua Static)
  foreach(target export_name IN ZIP_LISTS targets export_names)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library_name})
    perigee_present(${target} ${abi} ${export_name})
  endforeach()
endfunction()

function(perigee_add_commands abi)
  set(commands lua luac)
  set(names Interpreter Compiler)
  foreach(command name IN ZIP_LISTS commands names)
    set(target ${command}${abi}-command)
    add_executable(${target} src/commands/launcher.c)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${command}${abi} RUNTIME_OUTPUT_DIRECTORY bin)
    target_compile_definitions(${target} PRIVATE COMMAND=perigee_run_${command})
    target_link_libraries(${target} PRIVATE lua${abi})
    perigee_alias(executable ${target} ${abi} ${name})
  endforeach()
endfunction()

function(perigee_install_aliases directory file)
  foreach(name IN LISTS ARGN)
    install(FILES "${file}" DESTINATION "${directory}" RENAME ${name})
  endforeach()
endfunction()

function(perigee_install_libraries abi)
  install(TARGETS lua${abi} lua${abi}-static EXPORT Lua${abi})
  if(abi STREQUAL unversioned_abi)
    perigee_install_aliases("${CMAKE_INSTALL_LIBDIR}" "$<TARGET_LINKER_FILE:lua${abi}>" liblua.dll.a)
    perigee_install_aliases("${CMAKE_INSTALL_LIBDIR}" "$<TARGET_FILE:lua${abi}-static>" liblua.a)
  endif()
endfunction()

function(perigee_install_commands abi)
  foreach(command lua luac)
    install(TARGETS ${command}${abi}-command)
    if(abi STREQUAL unversioned_abi)
      install(PROGRAMS "$<TARGET_FILE:${command}${abi}-command>" TYPE BIN RENAME ${command}.exe)
    endif()
  endforeach()
endfunction()
