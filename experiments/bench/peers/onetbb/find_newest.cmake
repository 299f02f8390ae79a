# Finds the newest oneTBB. By itself, find_package takes the first that it meets, and keeps to it.

# No version is this high, so the search goes everywhere, and lists what it has turned down.
unset(TBB_DIR CACHE)
find_package(TBB 9999 CONFIG QUIET)

set(newest_version 2021)
set(newest_folder "")
foreach(config version IN ZIP_LISTS TBB_CONSIDERED_CONFIGS TBB_CONSIDERED_VERSIONS)
  if(version VERSION_GREATER newest_version)
    set(newest_version "${version}")
    cmake_path(GET config PARENT_PATH newest_folder)
  endif()
endforeach()

if(newest_folder)
  find_package(TBB CONFIG QUIET PATHS "${newest_folder}" NO_DEFAULT_PATH)
endif()
