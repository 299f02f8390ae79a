# gmplab-probes-native and gmplab-probes-sim: the microbenchmarks behind `gmplab calibrate`.

foreach(platform IN LISTS GMPLAB_PLATFORMS)
  set(target gmplab-probes-${platform})
  add_executable(${target} export_host.cpp machine_probes.cpp main.cpp runtime_probes.cpp)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
  target_link_libraries(${target} PRIVATE gmplab-library-${platform} PkgConfig::hwloc)
  gmplab_use_precompiled(${target} standard)
  install(TARGETS ${target} DESTINATION "${GMPLAB_INSTALLED_PROGRAMS}" COMPONENT programs)
endforeach()
