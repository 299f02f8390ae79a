# gmplab-micro: the cost of single operations on this host.

find_package(benchmark CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gmplab-micro ${sources})
target_link_libraries(gmplab-micro PRIVATE gmplab::gmplab benchmark::benchmark_main)
# For watching.cpp, which times a part of the runtime that programs cannot see.
target_include_directories(gmplab-micro PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
gmplab_use_precompiled(gmplab-micro native)
