# The programs that the `gmplab` command starts.

add_subdirectory(runner)
add_subdirectory(probes)
if("sim" IN_LIST GMPLAB_PLATFORMS)
  add_subdirectory(checker)
endif()
