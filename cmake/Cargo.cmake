# Finds cargo and runs it. Cargo's release profile is used whatever CMAKE_BUILD_TYPE says.

file(STRINGS "${PROJECT_SOURCE_DIR}/Cargo.toml" rust_version_line REGEX "^rust-version = ")
string(REGEX MATCH "[0-9.]+" oldest_cargo "${rust_version_line}")

find_program(PERIGEE_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT PERIGEE_CARGO)
  message(FATAL_ERROR "cargo was not found. Perigee needs Rust ${oldest_cargo} or later: "
    "install it from https://rustup.rs, or set PERIGEE_CARGO to the program.")
endif()
execute_process(COMMAND "${PERIGEE_CARGO}" --version
  OUTPUT_VARIABLE cargo_banner ERROR_VARIABLE cargo_banner OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT cargo_banner MATCHES "cargo ([0-9.]+)")
  message(FATAL_ERROR "cargo was not found at ${PERIGEE_CARGO}, or does not run. ${cargo_banner}")
elseif(CMAKE_MATCH_1 VERSION_LESS oldest_cargo)
  message(FATAL_ERROR "cargo ${CMAKE_MATCH_1} at ${PERIGEE_CARGO} is too old. "
    "Perigee needs Rust ${oldest_cargo} or later: try `rustup update`.")
endif()

# perigee_run_cargo(<target> PROFILE <profile> OUTPUT_DIRECTORY <variable> FILES <name>...
#                   ENVIRONMENT <assignment>... DEPENDS <file>... ARGUMENTS <argument>...)
#
# Adds a target that runs cargo to make FILES, and sets <variable> to the directory that has them.
# Each target has a directory of its own, so they neither wait for nor overwrite one another.
function(perigee_run_cargo target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROFILE;OUTPUT_DIRECTORY"
    "FILES;ENVIRONMENT;DEPENDS;ARGUMENTS")
  set(target_directory "${PROJECT_BINARY_DIR}/cargo/${target}")
  list(POP_FRONT arg_ARGUMENTS subcommand)
  set(options --profile ${arg_PROFILE} --locked --target-dir "${target_directory}")
  if(PERIGEE_RUST_TARGET)
    list(APPEND options --target ${PERIGEE_RUST_TARGET}
      --config "target.${PERIGEE_RUST_TARGET}.linker='${CMAKE_C_COMPILER}'")
    list(APPEND arg_ENVIRONMENT "TARGET_CC=${CMAKE_C_COMPILER}")
  endif()

  cmake_path(APPEND target_directory ${PERIGEE_RUST_TARGET} ${arg_PROFILE} OUTPUT_VARIABLE directory)
  list(TRANSFORM arg_FILES PREPEND "${directory}/")
  add_custom_command(OUTPUT ${arg_FILES}
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS ${arg_ENVIRONMENT}
      "${PERIGEE_CARGO}" ${subcommand} ${options} ${arg_ARGUMENTS}
    COMMAND "${CMAKE_COMMAND}" -E touch_nocreate ${arg_FILES}
    DEPENDS ${arg_DEPENDS} Cargo.toml Cargo.lock
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Running cargo for ${target}"
    VERBATIM)
  add_custom_target(${target} DEPENDS ${arg_FILES})
  set(${arg_OUTPUT_DIRECTORY} "${directory}" PARENT_SCOPE)
endfunction()

# perigee_cargo(<target> <abi> OUTPUT_DIRECTORY <variable> FILES <name>... ARGUMENTS <argument>...)
#
# The same for the library's own package, with the features and the module paths of one ABI.
function(perigee_cargo target abi)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "OUTPUT_DIRECTORY" "FILES;ARGUMENTS")
  string(REPLACE "." "" features "lua${abi}")
  if(PERIGEE_CHECKED)
    string(APPEND features ",checked")
  endif()
  if(NOT PERIGEE_JIT)
    string(APPEND features ",no-jit")
  endif()
  list(INSERT arg_ARGUMENTS 1 --features ${features})

  set(environment "")
  foreach(name PERIGEE_LUA_PATH PERIGEE_LUA_CPATH)
    if(NOT ${name} STREQUAL "")
      string(REPLACE "%V" ${abi} path "${${name}}")
      string(REPLACE ";" "$<SEMICOLON>" path "${path}")
      list(APPEND environment "${name}=${path}")
    endif()
  endforeach()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*")
  perigee_run_cargo(${target} PROFILE release OUTPUT_DIRECTORY directory FILES ${arg_FILES}
    ENVIRONMENT ${environment} DEPENDS ${sources} build.rs ARGUMENTS ${arg_ARGUMENTS})
  set(${arg_OUTPUT_DIRECTORY} "${directory}" PARENT_SCOPE)
endfunction()
