# Runs every microbenchmark of MICRO briefly. Each must go by real time and the process's CPU time,
# and the runtime's counters must show that an operation did what the benchmark's name says.

cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND "${MICRO}" --benchmark_min_time=0.002 --benchmark_format=json
  OUTPUT_VARIABLE report COMMAND_ERROR_IS_FATAL ANY)
string(JSON count LENGTH "${report}" benchmarks)
math(EXPR last "${count} - 1")

# Each benchmark whose name matches has a `field` from `least` to `most`.
function(expect pattern field least most)
  set(matched FALSE)
  foreach(index RANGE ${last})
    string(JSON name GET "${report}" benchmarks ${index} name)
    if(NOT name MATCHES "/process_time/real_time$")
      message(FATAL_ERROR "${name} is timed by one thread's CPU time")
    elseif(name MATCHES "^${pattern}")
      set(matched TRUE)
      string(JSON value GET "${report}" benchmarks ${index} ${field})
      if(NOT (value GREATER_EQUAL least AND value LESS_EQUAL most))
        message(SEND_ERROR "${name}: ${field} is ${value}, and not from ${least} to ${most}")
      endif()
    endif()
  endforeach()
  if(NOT matched)
    message(SEND_ERROR "there is no benchmark ${pattern}")
  endif()
endfunction()

expect(ring/ iterations 1 1e99)
expect(. cpu_time 0.1 1e99)
expect(switch/ yields 1 1)
expect(spawn/ spawns 1 1)
expect(steal steals 1 1)
expect(channel/ parks 0.5 2)
expect(blocking/ blocking_calls 1 1)
expect(handoff/ handoffs 1 2)
expect("watch/.*/(off|sampled|full|unheard)" yields 1 1)
expect(watch/.*/traced trace_events 4 8)
expect(watch/.*/traced trace_dropped 0 0)
