# The programs that the `gmplab` command starts, and the kit from which it links them again with a
# user's plugins (experiments/gmplab/plugins/toolchain.py). The kit is a folder beside the programs, in the build
# and when installed: the public headers, the archives, and a recipe for each program.

set(GMPLAB_KIT "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kit")
set(GMPLAB_INSTALLED_PROGRAMS "${CMAKE_INSTALL_LIBEXECDIR}/gmplab")
set(GMPLAB_INSTALLED_KIT "${GMPLAB_INSTALLED_PROGRAMS}/kit")

# A library outside the system's folders must still be found once the programs are installed.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

file(MAKE_DIRECTORY "${GMPLAB_KIT}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${GMPLAB_KIT}/include" SYMBOLIC)
install(DIRECTORY runtime/include DESTINATION "${GMPLAB_INSTALLED_KIT}" COMPONENT programs)

function(gmplab_put_in_kit)
  set_target_properties(${ARGN} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${GMPLAB_KIT}")
  install(TARGETS ${ARGN} DESTINATION "${GMPLAB_INSTALLED_KIT}" COMPONENT programs)
endfunction()

foreach(platform IN LISTS GMPLAB_PLATFORMS)
  gmplab_put_in_kit(gmplab-runtime-${platform} gmplab-policies-${platform})
endforeach()

# A program names its shared libraries itself. Static ones have to travel with the kit.
set(GMPLAB_STATIC_DEPENDENCIES "")
foreach(dependency IN ITEMS Boost::context fmt::fmt tomlplusplus::tomlplusplus)
  get_target_property(type ${dependency} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    get_target_property(file ${dependency} LOCATION)
    list(APPEND GMPLAB_STATIC_DEPENDENCIES "${file}")
  endif()
endforeach()
list(APPEND GMPLAB_STATIC_DEPENDENCIES ${hwloc_LINK_LIBRARIES} ${OPENSSL_CRYPTO_LIBRARY})
list(FILTER GMPLAB_STATIC_DEPENDENCIES INCLUDE REGEX "\\.a$")
file(COPY ${GMPLAB_STATIC_DEPENDENCIES} DESTINATION "${GMPLAB_KIT}")
install(FILES ${GMPLAB_STATIC_DEPENDENCIES} DESTINATION "${GMPLAB_INSTALLED_KIT}" COMPONENT programs)
list(TRANSFORM GMPLAB_STATIC_DEPENDENCIES REPLACE ".*/" "")

# gmplab_add_program(<name> PLATFORM native|sim PARTS <object library>...)
# A program that takes plugins: these parts, every policy and the runtime.
function(gmplab_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PLATFORM" "PARTS")
  list(TRANSFORM arg_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${name}-parts STATIC ${objects})
  gmplab_put_in_kit(${name}-parts)

  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${arg_PARTS} gmplab-library-${arg_PLATFORM})
  add_dependencies(${name} ${name}-parts)
  install(TARGETS ${name} DESTINATION "${GMPLAB_INSTALLED_PROGRAMS}" COMPONENT programs)

  # A plugin is compiled as a file in policies/ is, but a warning does not stop it.
  set(policies gmplab-policies-${arg_PLATFORM})
  set(options "$<FILTER:$<TARGET_PROPERTY:${policies},COMPILE_OPTIONS>,EXCLUDE,^-Werror$|prefix-map>")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
  separate_arguments(linker_flags UNIX_COMMAND
    "${CMAKE_EXE_LINKER_FLAGS} ${CMAKE_EXE_LINKER_FLAGS_${type}}")
  file(GENERATE OUTPUT "${GMPLAB_KIT}/${name}.recipe" CONTENT "\
compiler=${CMAKE_CXX_COMPILER}
version=${CMAKE_CXX_COMPILER_VERSION}
definitions=$<TARGET_PROPERTY:${policies},COMPILE_DEFINITIONS>
compile=${flags};${options};${CMAKE_CXX20_STANDARD_COMPILE_OPTION}
link=${flags};${linker_flags};$<TARGET_PROPERTY:${name},LINK_OPTIONS>
whole=$<TARGET_FILE_NAME:${name}-parts>;$<TARGET_FILE_NAME:${policies}>
runtime=$<TARGET_FILE_NAME:gmplab-runtime-${arg_PLATFORM}>
dependencies=${GMPLAB_STATIC_DEPENDENCIES}
")
  install(FILES "${GMPLAB_KIT}/${name}.recipe" DESTINATION "${GMPLAB_INSTALLED_KIT}"
    COMPONENT programs)
endfunction()
