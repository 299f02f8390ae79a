# What makes a simulated program report to the simulator: runtime/platform/sim/hooks has the other
# end. No sanitizer is linked, so the program must not think that it runs under one.

set(GMPLAB_METERING_FLAGS -fsanitize=thread -U__SANITIZE_THREAD__ -U_FORTIFY_SOURCE -fno-builtin-memset
  "$<$<CXX_COMPILER_ID:GNU>:-fsanitize-coverage=trace-pc;--param=tsan-instrument-func-entry-exit=0;-Wno-tsan>"
  "$<$<CXX_COMPILER_ID:Clang>:-fsanitize-coverage=bb,no-prune,trace-pc;-fno-sanitize-thread-func-entry-exit>")

set(GMPLAB_METERING_LINK_FLAGS "")
file(GLOB hooks CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/runtime/platform/sim/hooks/*.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hooks})
foreach(file IN LISTS hooks)
  file(READ "${file}" text)
  string(REGEX MATCHALL "\nGMPLAB_(WRAP|REFUSE[A-Z_]*)\\([A-Za-z0-9_]+" wrapped "${text}")
  list(TRANSFORM wrapped REPLACE ".*\\(" "-Wl,--wrap=")
  list(APPEND GMPLAB_METERING_LINK_FLAGS ${wrapped})
endforeach()
