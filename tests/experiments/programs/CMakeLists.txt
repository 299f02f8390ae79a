find_package(nlohmann_json 3.10 CONFIG REQUIRED)

# gmplab-runner-process: lets a test use the runners as a sweep does, a fresh process for each
# request.
add_library(gmplab-runner-process STATIC runner_process.cpp)
target_compile_features(gmplab-runner-process PUBLIC cxx_std_20)
target_compile_options(gmplab-runner-process PUBLIC -O0)
target_compile_definitions(gmplab-runner-process PUBLIC
  GMPLAB_RUNNERS="$<TARGET_FILE_DIR:gmplab-native>" GMPLAB_SANITIZED=$<BOOL:${GMPLAB_SANITIZE}>)
target_include_directories(gmplab-runner-process PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(gmplab-runner-process PUBLIC
  gmplab::gmplab fmt::fmt nlohmann_json::nlohmann_json GTest::gtest_main)
list(TRANSFORM GMPLAB_PLATFORMS PREPEND gmplab- OUTPUT_VARIABLE runners)
add_dependencies(gmplab-runner-process ${runners})

# A runner whose workloads fail on purpose. It is linked as one with a user's workload would be.
add_executable(gmplab-faulty faulty_workloads.cpp)
target_link_libraries(gmplab-faulty PRIVATE gmplab-runner gmplab::gmplab)

add_executable(runner-tests runner_test.cpp)
target_link_libraries(runner-tests PRIVATE gmplab-runner-process)
add_dependencies(runner-tests gmplab-faulty)
gtest_discover_tests(runner-tests
  DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS runner TIMEOUT 300)
