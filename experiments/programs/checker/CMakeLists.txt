# gmplab-check: the interleaving tester and the progress scenarios, on the simulated machine.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(gmplab-check-objects OBJECT ${sources})
target_include_directories(gmplab-check-objects PRIVATE ..)
target_link_libraries(gmplab-check-objects
  PUBLIC gmplab-library-sim fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
# None of it is timed, and a trial spends its time in the simulator.
target_compile_options(gmplab-check-objects PRIVATE -O1)
# The guards and the ledger watch a run, so they must take no time and never be suspended.
set_target_properties(gmplab-check-objects PROPERTIES GMPLAB_UNMETERED ON)

gmplab_add_program(gmplab-check PLATFORM sim PARTS gmplab-check-objects)
