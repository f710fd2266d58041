# No build compiles all of these, so the target only tells clang-tidy how.
add_library(cuda_for_lint OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/training/backend/cuda/absent/absent.cpp ${PROJECT_SOURCE_DIR}/bench/gpu/main.cpp)
headrace_configure(cuda_for_lint)
headrace_use_internals(cuda_for_lint)
target_link_libraries(cuda_for_lint PRIVATE headrace::train)

# The double needs the toolkit's headers. It runs under one lock, so TSan would have little to see.
get_property(has_headers GLOBAL PROPERTY HEADRACE_CUDA_INCLUDE_DIRS SET)
if(NOT has_headers OR HEADRACE_SANITIZERS MATCHES thread)
  return()
endif()

# These objects define what the library would take from NVIDIA's, so the linker leaves those out.
file(GLOB sources CONFIGURE_DEPENDS machine/*.cpp)
if(HEADRACE_SANITIZERS)
  file(GLOB back_end CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/training/backend/cuda/*.cpp)
  list(APPEND sources ${back_end})
endif()
add_library(cuda_double OBJECT ${sources})
headrace_configure(cuda_double)
headrace_use_internals(cuda_double)
headrace_use_cuda_headers(cuda_double)
target_compile_options(cuda_double PRIVATE -O1)
target_link_libraries(cuda_double PUBLIC headrace::train ${BOOST_CONTEXT_LIBRARY})

headrace_tests(cuda_tests cuda_double cases)
headrace_use_cuda_headers(cuda_tests)
target_link_libraries(cuda_tests PRIVATE nlohmann_json::nlohmann_json)

if(NOT HEADRACE_SANITIZERS)
  add_test(NAME cuda.script
    COMMAND ${HEADRACE_TEST_PYTHON} -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/test_script.py)
  set_tests_properties(cuda.script PROPERTIES COST 50)
endif()
