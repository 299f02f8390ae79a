# Parsing the standard headers is half the cost of a typical file, so it is done once.
# -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turns that off.

# gmplab_precompile(<name> [<header>...]): the common standard headers, and these.
function(gmplab_precompile name)
  set(empty "${PROJECT_BINARY_DIR}/empty.cpp")
  file(CONFIGURE OUTPUT "${empty}" CONTENT "")
  add_library(gmplab-headers-${name} OBJECT EXCLUDE_FROM_ALL "${empty}")
  target_compile_features(gmplab-headers-${name} PRIVATE cxx_std_20)
  target_link_libraries(gmplab-headers-${name} PRIVATE Threads::Threads)
  target_precompile_headers(gmplab-headers-${name} PRIVATE
    <algorithm> <array> <atomic> <chrono> <cmath> <functional> <map> <memory> <mutex> <optional>
    <span> <stdexcept> <string> <variant> <vector> ${ARGN})
endfunction()

function(gmplab_use_precompiled target name)
  target_precompile_headers(${target} REUSE_FROM gmplab-headers-${name})
endfunction()

# One for each platform, since a header serves only code that has the same flags.
gmplab_precompile(native)
gmplab_precompile(sim)
target_compile_options(gmplab-headers-sim PRIVATE ${GMPLAB_METERING_FLAGS})
