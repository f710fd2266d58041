find_package(GTest REQUIRED)
include(GoogleTest)

# Adds a GoogleTest program from every .cpp file under the folders given.
function(headrace_tests name library)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  headrace_configure(${name})
  headrace_use_internals(${name})
  target_link_libraries(${name} PRIVATE ${library} GTest::gmock GTest::gtest_main)
  # Optimising the tests themselves would double the build's time.
  target_compile_options(${name} PRIVATE -O1)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

headrace_tests(data_tests headrace::data support src transformers datasets)
target_link_libraries(data_tests PRIVATE JPEG::JPEG ZLIB::ZLIB)

add_subdirectory(training)
