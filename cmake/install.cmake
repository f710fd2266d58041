# The package that find_package(headrace) finds. Nothing in it names its own place, so it can move.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/headrace)

# A static library hands even its private dependencies on, but this one has nothing to link.
foreach(library headrace_data headrace_train)
  get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
  list(FILTER links EXCLUDE REGEX "nlohmann_json::")
  set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
endforeach()

install(TARGETS headrace_data headrace_train EXPORT headrace
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/headrace TYPE INCLUDE)
if(HEADRACE_BUILD_CLI)
  # It must still find libraries that are outside the system's folders.
  set_target_properties(headrace PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS headrace)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/headrace RENAME copyright)

# The promise is to source, and holds for every later release of one major version.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/headrace-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(EXPORT headrace NAMESPACE headrace:: FILE headrace-targets.cmake
  DESTINATION ${package_folder})
install(FILES
  ${CMAKE_CURRENT_LIST_DIR}/find.cmake
  ${CMAKE_CURRENT_LIST_DIR}/headrace-config.cmake
  ${PROJECT_BINARY_DIR}/headrace-config-version.cmake
  DESTINATION ${package_folder})
