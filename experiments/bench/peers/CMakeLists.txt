# The C++ peers of `./lab bench`. They are a project of their own, since gmplab needs none of this.
cmake_minimum_required(VERSION 3.22)
project(peers CXX)

set(gmplab "${PROJECT_SOURCE_DIR}/../../..")
include("${gmplab}/cmake/compiler.cmake")
set(CMAKE_CXX_STANDARD 20)

find_package(Threads REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG QUIET COMPONENTS fiber)
include(onetbb/find_newest.cmake)

add_library(harness STATIC harness/harness.cpp "${gmplab}/workloads/http/message.cpp")
target_include_directories(harness PUBLIC .. "${gmplab}/workloads" "${gmplab}/runtime/include")
target_link_libraries(harness PUBLIC fmt::fmt Threads::Threads PRIVATE nlohmann_json::nlohmann_json)
# JSON is slow to optimise, and none of it is timed.
set_source_files_properties(harness/harness.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Each program that can be built has a line in found.txt: its name, and its library's version.
set(found "${PROJECT_BINARY_DIR}/found.txt")
file(WRITE "${found}" "")
function(add_program name version)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE harness ${ARGN})
  file(APPEND "${found}" "${name} ${version}\n")
endfunction()

set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
add_program(http-load "${compiler}")
add_program(threads "${compiler}")
if(TARGET Boost::fiber)
  add_program(boost-fiber "Boost ${Boost_VERSION}, ${compiler}" Boost::fiber)
endif()
if(TBB_FOUND)
  add_program(onetbb "oneTBB ${TBB_VERSION}, ${compiler}" TBB::tbb)
  # Upgraded headers can be older than the program, so only this has it compiled again.
  target_compile_definitions(onetbb PRIVATE PEER_TBB_VERSION="${TBB_VERSION}")
  # conda-forge's oneTBB needs a newer libstdc++ than this compiler may have. It has one in its own
  # folder, which the linker does not read, but from which the program loads both.
  target_link_options(onetbb PRIVATE LINKER:--allow-shlib-undefined)
endif()
