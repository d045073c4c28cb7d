# Prints the ABI that the package in TREE gives for the version or range in REQUEST, if any.
cmake_minimum_required(VERSION 3.21)
project(Request NONE)

find_package(Lua ${REQUEST} CONFIG QUIET PATHS "${TREE}" NO_DEFAULT_PATH)
if(Lua_FOUND)
  message(STATUS "abi=${LUA_VERSION_MAJOR}.${LUA_VERSION_MINOR}")
endif()
