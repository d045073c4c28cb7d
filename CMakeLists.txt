cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml version_line REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(Perigee VERSION ${version} LANGUAGES C
  DESCRIPTION "Lua in Rust, as a drop-in replacement for liblua")

# In order of preference, for whatever names no version. Only the first three install unversioned
# names, so adding one of the others to a prefix changes nothing for the builds that use it.
set(main_abis 5.4 5.3 5.1)
set(supported_abis ${main_abis} 5.5 5.2)
if(PROJECT_IS_TOP_LEVEL)
  set(default_abis ${main_abis})
else()
  set(default_abis 5.4)
endif()
set(PERIGEE_ABIS "${default_abis}" CACHE STRING
  "The Lua versions to build: all, or some of ${supported_abis}")
option(PERIGEE_CHECKED "Stop at misuse of the C API and name the cause" OFF)
option(PERIGEE_JIT "Build the native-code compiler" ON)
option(PERIGEE_COMMANDS "Build the lua, luac and perigee commands" ON)
option(PERIGEE_CXX "Build the C++ flavour of the libraries, which Windows does not have" ON)
option(PERIGEE_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
set(PERIGEE_LUA_PATH "" CACHE STRING "package.path in place of the usual one; %V stands for the version")
set(PERIGEE_LUA_CPATH "" CACHE STRING "package.cpath in place of the usual one; %V stands for the version")
set(PERIGEE_RUST_TARGET "" CACHE STRING "The Rust target to cross-compile for")

set(abis ${PERIGEE_ABIS})
if(abis STREQUAL "all")
  set(abis ${supported_abis})
elseif(NOT abis)
  message(FATAL_ERROR "PERIGEE_ABIS is empty; the choices are ${supported_abis}, or all.")
endif()
foreach(abi IN LISTS abis)
  if(NOT abi IN_LIST supported_abis)
    message(FATAL_ERROR "PERIGEE_ABIS names Lua ${abi}; the choices are ${supported_abis}, or all.")
  endif()
endforeach()

# The ABI that Lua::Lua stands for in this build.
foreach(abi IN LISTS supported_abis)
  if(abi IN_LIST abis)
    set(default_abi ${abi})
    break()
  endif()
endforeach()

include(GNUInstallDirs)
include(cmake/Cargo.cmake)
include(cmake/Targets.cmake)
include(cmake/Install.cmake)
if(WIN32)
  include(cmake/Windows.cmake)
else()
  include(cmake/Linux.cmake)
endif()

foreach(abi IN LISTS abis)
  perigee_add_targets(${abi})
  if(PERIGEE_INSTALL)
    perigee_install(${abi})
  endif()
endforeach()

# It knows the registers of one processor, and the processes of one system.
if(PERIGEE_COMMANDS AND PERIGEE_INSTALL AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT WIN32)
  include(cmake/Inspector.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
