# The `library` component: all that `find_package(gmplab)` needs.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gmplab")

set_property(TARGET gmplab-library-native PROPERTY EXPORT_NAME gmplab)
if(TARGET gmplab-library-sim)
  set_property(TARGET gmplab-library-sim PROPERTY EXPORT_NAME sim)
endif()
foreach(platform IN LISTS GMPLAB_PLATFORMS)
  install(TARGETS gmplab-library-${platform} gmplab-policies-${platform} gmplab-runtime-${platform}
    EXPORT gmplab-targets COMPONENT library)
endforeach()
install(EXPORT gmplab-targets NAMESPACE gmplab:: DESTINATION "${package_folder}" COMPONENT library)
install(DIRECTORY runtime/include/gmplab TYPE INCLUDE COMPONENT library)

configure_package_config_file(cmake/gmplab-config.cmake.in gmplab-config.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(gmplab-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/gmplab-config.cmake" "${PROJECT_BINARY_DIR}/gmplab-config-version.cmake"
  DESTINATION "${package_folder}" COMPONENT library)
