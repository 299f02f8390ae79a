# gmplab-runtime-<platform>: the scheduler on one machine, with no policy and no workload.

file(GLOB_RECURSE portable_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER portable_sources EXCLUDE REGEX "/runtime/(platform|context|stats|trace)/")
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS platform/linux/*.cpp platform/topology/*.cpp context/*.cpp stats/*.cpp trace/*.cpp)
# What a G passes through when it starts, parks, wakes or ends.
set(hot_sources
  scheduler/api/calls.cpp scheduler/dispatch.cpp scheduler/state/g_pool.cpp scheduler/gate.cpp
  scheduler/queues.cpp scheduler/search.cpp scheduler/spawn.cpp scheduler/turns.cpp
  scheduler/wake.cpp
  scheduler/api/recycled.cpp sync/mutex.cpp sync/wait_group.cpp policy/ring.cpp)

foreach(platform IN LISTS GMPLAB_PLATFORMS)
  set(library gmplab-runtime-${platform})
  file(GLOB_RECURSE platform_sources CONFIGURE_DEPENDS platform/${platform}/*.cpp)
  # What is never metered: the machine, the switch, and the code that only watches a run.
  set(machine gmplab-machine-${platform})
  add_library(${machine} OBJECT ${host_sources} ${platform_sources})
  target_compile_features(${machine} PRIVATE cxx_std_20)
  target_compile_options(${machine} PRIVATE -fstack-clash-protection)
  target_include_directories(${machine} PRIVATE . include)
  target_link_libraries(${machine} PRIVATE Threads::Threads Boost::context fmt::fmt PkgConfig::hwloc)
  gmplab_use_precompiled(${machine} native)

  add_library(${library} STATIC ${portable_sources} $<TARGET_OBJECTS:${machine}>)
  target_compile_features(${library} PUBLIC cxx_std_20)
  # Without probes, one frame larger than the guard would step over it.
  target_compile_options(${library} PUBLIC -fstack-clash-protection)
  target_include_directories(${library}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE .)
  target_link_libraries(${library}
    PUBLIC Threads::Threads
    PRIVATE Boost::context fmt::fmt PkgConfig::hwloc)
  gmplab_use_precompiled(${library} ${platform})
  if(NOT GMPLAB_SANITIZE)
    gmplab_compile_together(${library} ${hot_sources})
  endif()
endforeach()

if(TARGET gmplab-runtime-sim)
  target_compile_definitions(gmplab-runtime-sim PUBLIC GMPLAB_SIMULATED)
  # A target with the property GMPLAB_UNMETERED is linked with the simulator, but not compiled for it.
  target_compile_options(gmplab-runtime-sim PUBLIC
    "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:GMPLAB_UNMETERED>>>:${GMPLAB_METERING_FLAGS}>")
  target_link_options(gmplab-runtime-sim INTERFACE ${GMPLAB_METERING_LINK_FLAGS})
  target_link_libraries(gmplab-runtime-sim PRIVATE tomlplusplus::tomlplusplus)
  target_compile_definitions(gmplab-machine-sim PRIVATE GMPLAB_SIMULATED)
  target_link_libraries(gmplab-machine-sim PRIVATE tomlplusplus::tomlplusplus)
  # What an access to memory passes through, and the hooks, which must all be linked if one is.
  file(GLOB hooks RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" platform/sim/hooks/*.cpp)
  gmplab_compile_together(gmplab-machine-sim ${hooks}
    platform/sim/calls/atomics.cpp platform/sim/calls/memory.cpp platform/sim/calls/threads.cpp
    platform/sim/memory/caches.cpp platform/sim/memory/memory.cpp platform/sim/simulation.cpp)
endif()

# Every record says how the runtime was compiled.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-W|prefix-map")
string(JOIN " " flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${options}
  -fstack-clash-protection)
set_property(SOURCE platform/linux/host_facts.cpp PROPERTY COMPILE_DEFINITIONS
  "GMPLAB_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\""
  "GMPLAB_COMPILER_FLAGS=R\"flags(${flags})flags\"")

# With the metering flags, GCC 12 sees an uninitialised string in a std::variant that has none.
set_property(SOURCE settings/parameter.cpp PROPERTY COMPILE_OPTIONS
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
