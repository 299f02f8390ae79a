# The interleaving tester, and schedulers with a planted fault that it has to catch.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(interleave-objects OBJECT ${sources})
target_link_libraries(interleave-objects PUBLIC gmplab::sim)

add_executable(interleave)
target_link_libraries(interleave PRIVATE interleave-objects)
foreach(thousand RANGE 0 3)
  add_test(NAME Interleaving.Seeds${thousand}000To${thousand}999
    COMMAND interleave ${thousand}000 ${thousand}999)
endforeach()

# The changed copy of `source` comes first in the link, so the library's own is left out.
function(gmplab_add_mutant name source)
  set(original "${PROJECT_SOURCE_DIR}/runtime/scheduler/${source}")
  set(edit "${CMAKE_CURRENT_SOURCE_DIR}/mutants/${name}.txt")
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/mutate.cmake")
  add_custom_command(OUTPUT ${name}.cpp DEPENDS "${original}" "${edit}" "${script}"
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${original}" "-DEDIT=${edit}" -DOUTPUT=${name}.cpp
            -P "${script}" VERBATIM)
  add_executable(interleave-${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  target_compile_options(interleave-${name} PRIVATE -O0 -w)
  target_include_directories(interleave-${name} PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
  target_link_libraries(interleave-${name} PRIVATE interleave-objects fmt::fmt)
endfunction()

function(gmplab_expect_caught name source)
  gmplab_add_mutant(${name} ${source})
  add_test(NAME Interleaving.Catches.${name} COMMAND interleave-${name} 0 3999)
  set_tests_properties(Interleaving.Catches.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "(wake-up is lost|is stranded|deadlock).*replay it with")
endfunction()

gmplab_expect_caught(no-second-look idle.cpp)
gmplab_expect_caught(no-successor search.cpp)
gmplab_expect_caught(blind-handoff handoff.cpp)
gmplab_expect_caught(no-producer-barrier wake.cpp)
gmplab_expect_caught(late-decrement search.cpp)

# The updates of the idle and spinner counts, just before this fence, are barriers too.
gmplab_add_mutant(no-consumer-barrier idle.cpp)
add_test(NAME Interleaving.CountsCoverTheConsumerBarrier
  COMMAND interleave-no-consumer-barrier 0 999)

gmplab_add_mutant(no-write-barrier ../gc/calls.cpp)
gmplab_add_mutant(no-root-barrier ../gc/collector.cpp)
foreach(name IN ITEMS no-write-barrier no-root-barrier)
  add_test(NAME Interleaving.Catches.${name} COMMAND interleave-${name} 0 3999)
  set_tests_properties(Interleaving.Catches.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "a reachable object was (freed|finalized).*replay it with")
endforeach()

gmplab_add_mutant(no-ready-flag ../net/socket.cpp)
add_test(NAME Interleaving.Catches.no-ready-flag COMMAND interleave-no-ready-flag 0 3999)
set_tests_properties(Interleaving.Catches.no-ready-flag PROPERTIES
  PASS_REGULAR_EXPRESSION "made [0-9]+ platform calls.*failed: (echoes|read deadlines|closes) under")
