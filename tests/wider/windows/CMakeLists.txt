# A project for Windows that uses the installed package.
cmake_minimum_required(VERSION 3.21)
project(Consumer C CXX)

find_package(Lua ${ABI} CONFIG REQUIRED)
set(samples "${PROJECT_SOURCE_DIR}/../../../c-tests")
add_link_options(-static)

add_library(mytestlib MODULE "${samples}/student/mytestlib.cpp")
set_target_properties(mytestlib PROPERTIES PREFIX "")
target_link_libraries(mytestlib PRIVATE Lua::Lua)

add_executable(host "${samples}/student/main.c")
target_link_libraries(host PRIVATE Lua::Lua)

add_executable(static "${samples}/config/main.c")
target_link_libraries(static PRIVATE Lua::Static)

add_executable(console console.c)
