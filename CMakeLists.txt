cmake_minimum_required(VERSION 3.25)
project(headrace VERSION 0.1.0 LANGUAGES CXX)

option(HEADRACE_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_BUILD_PYTHON "Build the Python extension module" OFF)
option(HEADRACE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(HEADRACE_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=, such as thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
add_subdirectory(training)
add_subdirectory(cli)

if(HEADRACE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(HEADRACE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
