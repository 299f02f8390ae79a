file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(workload-tests ${sources})
target_compile_definitions(workload-tests PRIVATE
  GMPLAB_SMALL_TRACE="${CMAKE_CURRENT_SOURCE_DIR}/small_trace.csv")
target_link_libraries(workload-tests PRIVATE gmplab-workloads-portable gmplab-runner-process)
gtest_discover_tests(workload-tests
  DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS workloads TIMEOUT 300)
