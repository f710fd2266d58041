cmake_minimum_required(VERSION 3.25)
project(headrace VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Streams training data through bounded worker pools")

option(HEADRACE_BUILD_CLI "Build the headrace command" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_BUILD_PYTHON "Build the Python extension module" OFF)
option(HEADRACE_INSTALL "Install the C++ package" ${PROJECT_IS_TOP_LEVEL})
option(HEADRACE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(HEADRACE_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=, such as thread")

if(HEADRACE_BUILD_TESTS OR HEADRACE_BUILD_PYTHON)
  set(HEADRACE_BUILD_CLI ON)
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  else()
    # The kind of build is the host project's to set, but an unoptimised loader is of no use.
    add_compile_options(-O3 -DNDEBUG)
  endif()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# There are no modules, and a newer CMake would read every file twice to find that out.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL OR HEADRACE_INSTALL)
  add_subdirectory(training)
else()
  # Compiled only if the host project links it.
  add_subdirectory(training EXCLUDE_FROM_ALL)
endif()

if(HEADRACE_BUILD_CLI)
  add_subdirectory(cli)
endif()

if(HEADRACE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

# A wheel takes only the component that python/ defines.
if(HEADRACE_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian.cmake)
  endif()
endif()

if(HEADRACE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/package)
  add_subdirectory(tests/python)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
