find_package(GTest REQUIRED)
include(GoogleTest)

# Adds a GoogleTest program from every .cpp file under the folders given.
function(headrace_tests name library)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  headrace_configure(${name})
  headrace_use_internals(${name})
  headrace_precompile(${name} gmock/gmock.h)
  target_link_libraries(${name} PRIVATE ${library} GTest::gmock GTest::gtest_main)
  # Optimising the tests themselves would double the build's time, and save far less.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

headrace_tests(data_tests headrace::data support src transformers datasets)
target_link_libraries(data_tests PRIVATE JPEG::JPEG ZLIB::ZLIB headrace::libwebp)
target_include_directories(data_tests SYSTEM PRIVATE ${HDF5_INCLUDE_DIR} ${WEBP_INCLUDE_DIR})
target_link_libraries(data_tests PRIVATE ${HDF5_LIBRARY})
set_source_files_properties(support/packs.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")

add_subdirectory(training)
add_subdirectory(cuda)
add_subdirectory(ranks)

# Debian's NumPy, Pillow and pytest serve Debian's Python, which need not be the first on the path.
find_program(HEADRACE_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

if(NOT HEADRACE_SANITIZERS)
  add_test(NAME manual COMMAND ${HEADRACE_TEST_PYTHON} -B -m pytest --quiet
    ${CMAKE_CURRENT_SOURCE_DIR}/docs)
  set_tests_properties(manual PROPERTIES
    ENVIRONMENT "HEADRACE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};CXX=${CMAKE_CXX_COMPILER}")
endif()

# An entry for each file: few enough that Python's start is cheap, and they still run side by side.
file(GLOB command_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS command_tests)
  cmake_path(GET file STEM stem)
  # These compare values and add no threads to those that other tests run.
  if(HEADRACE_SANITIZERS MATCHES thread
     AND stem MATCHES "augmentations|pillow|levels|peer_transformers|archives|arrays|limits")
    continue()
  endif()
  add_test(NAME cli.${stem} COMMAND ${HEADRACE_TEST_PYTHON} -B -m pytest --quiet ${file})
  set_tests_properties(cli.${stem} PROPERTIES
    ENVIRONMENT
      "HEADRACE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};HEADRACE_SANITIZERS=${HEADRACE_SANITIZERS}"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()

add_subdirectory(frameworks)
add_subdirectory(fuzz)
