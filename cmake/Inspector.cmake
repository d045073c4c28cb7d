# The `perigee` command, which serves every ABI, and its script for gdb.

file(RELATIVE_PATH libraries_from_commands
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH commands_from_data
  "${CMAKE_INSTALL_FULL_DATADIR}/perigee" "${CMAKE_INSTALL_FULL_BINDIR}")
file(GLOB_RECURSE inspector_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/inspector/src/*")

perigee_run_cargo(perigee-command PROFILE inspector OUTPUT_DIRECTORY inspector_directory FILES perigee
  ENVIRONMENT "PERIGEE_LIBDIR=${libraries_from_commands}"
  DEPENDS ${inspector_sources} inspector/Cargo.toml src/description.rs
  ARGUMENTS build --package perigee)
set_target_properties(perigee-command PROPERTIES EXCLUDE_FROM_ALL OFF)

configure_file(inspector/lua_stack.py lua_stack.py @ONLY)
install(PROGRAMS "${inspector_directory}/perigee" TYPE BIN)
install(FILES "${PROJECT_BINARY_DIR}/lua_stack.py" DESTINATION "${CMAKE_INSTALL_DATADIR}/perigee")
install(FILES docs/man/perigee.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
