# Interleavings of any scheduler, and runtimes with a planted fault that `check` has to catch.

foreach(thousand RANGE 0 3)
  add_test(NAME Interleaving.Seeds${thousand}000To${thousand}999
    COMMAND gmplab-check --seed ${thousand}000 --seeds 1000)
endforeach()

# The changed copy of `source` comes first in the link, so the library's own is left out. So is
# whatever was compiled together with it, and may have inlined it.
function(gmplab_add_mutant name source)
  set(original "${PROJECT_SOURCE_DIR}/runtime/scheduler/${source}")
  set(edit "${CMAKE_CURRENT_SOURCE_DIR}/mutants/${name}.txt")
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/mutate.cmake")
  add_custom_command(OUTPUT ${name}.cpp DEPENDS "${original}" "${edit}" "${script}"
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${original}" "-DEDIT=${edit}" -DOUTPUT=${name}.cpp
            -P "${script}" VERBATIM)
  add_executable(gmplab-check-${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  get_target_property(together gmplab-runtime-sim GMPLAB_TOGETHER)
  if(original IN_LIST together)
    list(REMOVE_ITEM together "${original}")
    target_sources(gmplab-check-${name} PRIVATE ${together})
    set_target_properties(gmplab-check-${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  target_compile_options(gmplab-check-${name} PRIVATE -O0 -w)
  target_include_directories(gmplab-check-${name} PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
  target_link_libraries(gmplab-check-${name} PRIVATE gmplab-check-objects)
endfunction()

# `finding` is a pattern for the report. The other arguments choose the runs.
function(gmplab_expect_caught name source finding)
  gmplab_add_mutant(${name} ${source})
  add_test(NAME Interleaving.Catches.${name} COMMAND gmplab-check-${name} ${ARGN})
  set_tests_properties(Interleaving.Catches.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${finding}")
endfunction()

set(usual_runs --seed 0 --seeds 4000)

set(stuck "(wake-up is lost|is stranded|deadlock|no P has run one)")
gmplab_expect_caught(no-second-look idle.cpp "${stuck}" ${usual_runs})
gmplab_expect_caught(no-successor search.cpp "${stuck}" ${usual_runs})
gmplab_expect_caught(blind-handoff handoff.cpp "${stuck}" ${usual_runs})
gmplab_expect_caught(no-producer-barrier wake.cpp "${stuck}" ${usual_runs})
gmplab_expect_caught(late-decrement search.cpp "${stuck}" ${usual_runs})

# For a race that is too rare for the usual runs. The other arguments choose runs that make it
# likelier, which the runtime must pass and the mutant must fail. Which seed finds the race depends
# on the compiler, so the mutant gets many more; its check stops at the first.
function(gmplab_expect_caught_in name source)
  add_test(NAME Interleaving.IsFreeOf.${name} COMMAND gmplab-check ${ARGN} --seeds 4000)
  gmplab_expect_caught(${name} ${source} "wake-up is lost" ${ARGN} --seeds 30000)
endfunction()

gmplab_expect_caught_in(skips-former-p idle.cpp
  --policy gmp --set spin.wake=eager --procs 2 --scenario rendezvous)
gmplab_expect_caught_in(quiet-inbox idle.cpp
  --policy gmp --set queue=partitioned --set spin=never --procs 3 --scenario bursts)

# The updates of the idle and spinner counts, just before this fence, are barriers too.
gmplab_add_mutant(no-consumer-barrier idle.cpp)
add_test(NAME Interleaving.CountsCoverTheConsumerBarrier
  COMMAND gmplab-check-no-consumer-barrier --seed 0 --seeds 1000)

set(freed "a reachable object was (freed|finalized)")
gmplab_expect_caught(no-write-barrier ../gc/calls.cpp "${freed}" ${usual_runs})
gmplab_expect_caught(no-root-barrier ../gc/collector.cpp "${freed}" ${usual_runs})

gmplab_expect_caught(no-ready-flag ../net/socket.cpp
  "made [0-9]+ platform calls.*scenario.:.(echoes|read-deadlines|closes)" ${usual_runs})

# Forced stops.
set(confused "(not runnable|two Ms|is lost|two owners|crash|lost G|repeated G|exactly once|stall)")
gmplab_expect_caught(no-claim-barrier forced_stops.cpp "${confused}"
  --policy gmp --scenario tight-loops --seeds 30000)
gmplab_expect_caught(shared-tally forced_stops.cpp "same value of a PerP" ${usual_runs})
gmplab_expect_caught(deaf-p forced_stops.cpp "behind loops with no checkpoint"
  --policy gmp --scenario stop/tight-loop --seeds 1)

# Solos.
set(solo_runs --policy gmp --set solo.after=1 --scenario interrupted-solos)
add_test(NAME Interleaving.SolosLoseNoUpdate COMMAND gmplab-check ${solo_runs} --seeds 2000)
foreach(name no-solo-barrier no-solo-wait solo-in-company)
  gmplab_expect_caught(${name} solo.cpp "(SoloAtomic was lost|${confused})" ${solo_runs} --seeds 30000)
endforeach()

# Switches that do not go through the M's stack.
gmplab_expect_caught(runs-frame-in-use dispatch.cpp "${confused}" ${usual_runs})
gmplab_expect_caught(takes-over-live-stack dispatch.cpp "${confused}" ${usual_runs})

# Actions, which the usual runs take at random.
gmplab_expect_caught(parks-last-p parked_ps.cpp "(is stranded|platform calls)" ${usual_runs})
gmplab_expect_caught(parks-with-gs parked_ps.cpp "is stranded" ${usual_runs})
gmplab_expect_caught(quiet-park idle.cpp "${stuck}" ${usual_runs})
gmplab_expect_caught(quiet-grant parked_ps.cpp "${stuck}" ${usual_runs})
gmplab_expect_caught(drops-taken tick_actions.cpp "no P will find it" ${usual_runs})
gmplab_expect_caught(trusts-idle-ps wake.cpp "${stuck}" ${usual_runs})
