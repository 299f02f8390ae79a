# gmplab-probes-native and gmplab-probes-sim: the microbenchmarks behind `gmplab calibrate`.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(platform IN LISTS GMPLAB_PLATFORMS)
  set(target gmplab-probes-${platform})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE gmplab-library-${platform})
  gmplab_use_precompiled(${target} ${platform})
  install(TARGETS ${target} DESTINATION "${GMPLAB_INSTALLED_PROGRAMS}" COMPONENT programs)
endforeach()
