file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz ${sources}
  ../datasets/arrow/built_arrays.cpp ../support/files.cpp ../support/memory_storage.cpp)
headrace_configure(fuzz)
headrace_use_internals(fuzz)
target_link_libraries(fuzz PRIVATE headrace::train GTest::gtest ZLIB::ZLIB)
target_compile_definitions(fuzz PRIVATE HEADRACE_SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")

if(HEADRACE_SANITIZERS MATCHES fuzzer)
  target_compile_definitions(fuzz PRIVATE HEADRACE_LIBFUZZER)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  # Only the library's coverage should guide it.
  target_compile_options(fuzz PRIVATE -fno-sanitize=fuzzer-no-link)
  # These parse nothing, and take minutes to instrument for every instruction set.
  set_source_files_properties(../../training/backend/cpu/kernels.cpp TARGET_DIRECTORY headrace_train
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-fno-sanitize=fuzzer-no-link;-Wno-pass-failed;-DHWY_COMPILE_ONLY_STATIC")
elseif(HEADRACE_SANITIZERS MATCHES thread)
  # Replaying adds no threads to those that other tests run.
  set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
else()
  target_compile_options(fuzz PRIVATE -O0)
  add_test(NAME fuzz.seeds
    COMMAND ${HEADRACE_TEST_PYTHON} -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(fuzz.seeds PROPERTIES
    ENVIRONMENT
      "HEADRACE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endif()
