# find_package(spirule) gives the targets spirule::static and spirule::shared, and spirule::spirule for the command.
# This file lies in lib/cmake/spirule of a package, which may be moved.
if(TARGET spirule::static)
  return()
endif()
get_filename_component(_spirule "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(spirule::static STATIC IMPORTED)
add_library(spirule::shared SHARED IMPORTED)
add_executable(spirule::spirule IMPORTED)
set_target_properties(spirule::static spirule::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_spirule}/include")
set_target_properties(spirule::static PROPERTIES
  IMPORTED_LOCATION "${_spirule}/lib/${CMAKE_STATIC_LIBRARY_PREFIX}spirule_c${CMAKE_STATIC_LIBRARY_SUFFIX}")

# Each list of system libraries is what Rust's standard library needs there.
if(WIN32)
  set_target_properties(spirule::spirule PROPERTIES IMPORTED_LOCATION "${_spirule}/bin/spirule.exe")
  set_target_properties(spirule::static PROPERTIES INTERFACE_LINK_LIBRARIES "kernel32;ntdll;userenv;ws2_32;dbghelp")
  set_target_properties(spirule::shared PROPERTIES
    IMPORTED_LOCATION "${_spirule}/bin/spirule_c.dll"
    IMPORTED_IMPLIB "${_spirule}/lib/${CMAKE_STATIC_LIBRARY_PREFIX}spirule_c.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
else()
  set_target_properties(spirule::spirule PROPERTIES IMPORTED_LOCATION "${_spirule}/bin/spirule")
  set_target_properties(spirule::static PROPERTIES INTERFACE_LINK_LIBRARIES "pthread;m;${CMAKE_DL_LIBS}")
  set_target_properties(spirule::shared PROPERTIES
    IMPORTED_LOCATION "${_spirule}/lib/libspirule_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
endif()
unset(_spirule)
