# gmplab-native and gmplab-sim: the runner with every workload.

# The runner uses none of a platform's inline calls, so it is compiled once for both.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gmplab-runner OBJECT ${sources})
target_compile_features(gmplab-runner PRIVATE cxx_std_20)
target_include_directories(gmplab-runner PRIVATE .. "${PROJECT_SOURCE_DIR}/runtime/include")
target_link_libraries(gmplab-runner PRIVATE fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto)
gmplab_use_precompiled(gmplab-runner native)
# JSON is slow to optimise, and none of it is timed.
set_source_files_properties(answers.cpp command.cpp
  PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

foreach(platform IN LISTS GMPLAB_PLATFORMS)
  gmplab_add_program(gmplab-${platform} PLATFORM ${platform}
    PARTS gmplab-workloads-${platform} gmplab-workloads-portable gmplab-runner)
endforeach()
