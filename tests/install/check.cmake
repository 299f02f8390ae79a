# Installs BUILD, moves the installed copy, and builds and runs program/ against it. All of that
# happens outside the repository. COMPILER, GENERATOR and PREFIXES are those of the main build.

execute_process(COMMAND mktemp -d --tmpdir "gmplab install.XXXXXX"
  OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Runs a command, which must succeed and print something that matches `expected`.
function(step expected)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "")
  execute_process(COMMAND ${arg_UNPARSED_ARGUMENTS} WORKING_DIRECTORY "${scratch}"
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0 OR NOT output MATCHES "${expected}")
    file(REMOVE_RECURSE "${scratch}")
    message(FATAL_ERROR "${ARGN} ended with '${status}':\n${output}")
  endif()
endfunction()

step("gmplab.hpp" "${CMAKE_COMMAND}" --install "${BUILD}" --component library --prefix first)
file(RENAME "${scratch}/first" "${scratch}/moved")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/program" DESTINATION "${scratch}")
step(".*" "${CMAKE_COMMAND}" -S program -B build -G "${GENERATOR}"
  "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DCMAKE_PREFIX_PATH=${PREFIXES}" "-Dgmplab_ROOT=${scratch}/moved")
step(".*" "${CMAKE_COMMAND}" --build build)
step("received 42 on 2 Ps" build/on-this-host)
step("received 42 on 2 Ps" build/simulated)
file(REMOVE_RECURSE "${scratch}")
