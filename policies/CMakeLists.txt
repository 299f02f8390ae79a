# gmplab::gmplab and gmplab::sim: the runtime with every policy in this folder.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

foreach(platform IN LISTS GMPLAB_PLATFORMS)
  add_library(gmplab-policies-${platform} STATIC ${sources})
  target_link_libraries(gmplab-policies-${platform} PUBLIC gmplab-runtime-${platform})
  gmplab_use_precompiled(gmplab-policies-${platform} ${platform})

  # Nothing refers to a policy, which registers itself, so the linker must be told to keep it.
  add_library(gmplab-library-${platform} INTERFACE)
  target_link_libraries(gmplab-library-${platform} INTERFACE
    -Wl,--whole-archive gmplab-policies-${platform} -Wl,--no-whole-archive
    gmplab-runtime-${platform})
endforeach()

add_library(gmplab::gmplab ALIAS gmplab-library-native)
if(TARGET gmplab-library-sim)
  add_library(gmplab::sim ALIAS gmplab-library-sim)
endif()
