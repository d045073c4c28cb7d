# `cpack` makes a tarball that unpacks anywhere, and a .deb that installs under /opt/perigee, where
# it overwrites nothing of the system's Lua. For Windows it makes a zip.

if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ DEB)
endif()
string(TOLOWER ${CMAKE_SYSTEM_NAME} system_name)
set(CPACK_PACKAGE_NAME perigee)
set(CPACK_PACKAGE_CONTACT "The Perigee developers")
set(CPACK_PACKAGE_DESCRIPTION "Libraries, headers and commands for Lua, beside the system's own.")
set(CPACK_PACKAGE_FILE_NAME "perigee-${PROJECT_VERSION}-${system_name}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/PackagePrefix.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

include(CPack)
