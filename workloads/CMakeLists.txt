# gmplab-native and gmplab-sim: the runner with every workload in this folder.

find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp traffic/*.cpp)

# These use none of a platform's inline calls, so they are compiled once for both.
add_library(gmplab-runner OBJECT EXCLUDE_FROM_ALL ${runner_sources})
target_compile_features(gmplab-runner PRIVATE cxx_std_20)
target_include_directories(gmplab-runner PRIVATE . "${PROJECT_SOURCE_DIR}/runtime/include")
target_link_libraries(gmplab-runner PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
gmplab_use_precompiled(gmplab-runner standard)
# JSON is slow to optimise, and none of it is timed.
set_property(SOURCE runner/main.cpp PROPERTY COMPILE_OPTIONS -O1)

foreach(platform IN LISTS GMPLAB_PLATFORMS)
  add_executable(gmplab-${platform} EXCLUDE_FROM_ALL ${sources})
  target_include_directories(gmplab-${platform} PRIVATE .)
  target_link_libraries(gmplab-${platform} PRIVATE
    gmplab-runner gmplab-library-${platform} OpenSSL::Crypto)
  gmplab_use_precompiled(gmplab-${platform} standard)
  install(TARGETS gmplab-${platform} DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/gmplab")
endforeach()

if(GMPLAB_TESTS)
  add_subdirectory(micro)
endif()
