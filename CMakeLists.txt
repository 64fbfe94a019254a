cmake_minimum_required(VERSION 3.25)
project(mife VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(MIFE_TESTS "Build the tests and benchmarks" OFF)
set(MIFE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(MIFE_SANITIZE)
  add_compile_options(-fsanitize=${MIFE_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${MIFE_SANITIZE})
endif()
if(MIFE_SANITIZE STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-tsan)  # TSan does not model Asio's fences, and GCC would say so at each one.
endif()

find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(config)
add_subdirectory(daemon)
if(MIFE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
