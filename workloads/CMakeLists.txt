# Every workload in this folder, as object files for the runners.

# gmplab-workloads-portable: the sources that use none of a platform's inline calls, and so can be
# compiled once for both platforms. A simulated machine does not meter them: they keep a workload's
# books, or their time is declared.
set(portable_sources
  http/message.cpp open_loop/draws.cpp open_loop/ledger.cpp open_loop/service.cpp
  open_loop/synthetic_arrivals.cpp
  program/ideal_schedule.cpp program/program.cpp replay/playback.cpp
  stencil/sweep.cpp tenants/classes.cpp uts/growth.cpp uts/trees.cpp)
# The inputs of the programs that declare no time, and the checks of their answers.
list(APPEND portable_sources
  bfs/graph.cpp kv/operations.cpp matmul/matrices.cpp sort/keys.cpp zipf.cpp)
add_library(gmplab-workloads-portable OBJECT ${portable_sources})
target_compile_features(gmplab-workloads-portable PRIVATE cxx_std_20)
target_include_directories(gmplab-workloads-portable PUBLIC . "${PROJECT_SOURCE_DIR}/runtime/include")
target_link_libraries(gmplab-workloads-portable PRIVATE fmt::fmt OpenSSL::Crypto)
gmplab_use_precompiled(gmplab-workloads-portable native)

# gmplab-workloads-<platform>: all the others.
file(GLOB_RECURSE sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${portable_sources})
foreach(platform IN LISTS GMPLAB_PLATFORMS)
  set(workloads gmplab-workloads-${platform})
  add_library(${workloads} OBJECT ${sources})
  target_include_directories(${workloads} PRIVATE .)
  target_link_libraries(${workloads} PRIVATE gmplab-library-${platform} fmt::fmt)
  gmplab_use_precompiled(${workloads} ${platform})
endforeach()
