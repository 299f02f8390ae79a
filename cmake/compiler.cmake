if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Reports name source files relative to the project, so that they read the same in any checkout.
add_compile_options(-Wall -Wextra -Wpedantic "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
# A fused multiply-add rounds differently, and a seed must give the same result on every CPU.
add_compile_options(-ffp-contract=off)
if(GMPLAB_WERROR)
  add_compile_options(-Werror)
endif()

if(GMPLAB_SANITIZE STREQUAL "address")
  set(GMPLAB_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all
    -DGMPLAB_ADDRESS_SANITIZER)
elseif(GMPLAB_SANITIZE STREQUAL "thread")
  set(GMPLAB_SANITIZER_FLAGS -fsanitize=thread -DGMPLAB_THREAD_SANITIZER)
elseif(GMPLAB_SANITIZE)
  message(FATAL_ERROR "GMPLAB_SANITIZE is '${GMPLAB_SANITIZE}'; it can be address or thread")
endif()
if(GMPLAB_SANITIZE)
  add_compile_options(${GMPLAB_SANITIZER_FLAGS} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${GMPLAB_SANITIZER_FLAGS})
endif()
