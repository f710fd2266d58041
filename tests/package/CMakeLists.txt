if(HEADRACE_SANITIZERS OR NOT HEADRACE_INSTALL)
  return()
endif()

add_test(NAME package
  COMMAND ${HEADRACE_TEST_PYTHON} -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(package PROPERTIES
  ENVIRONMENT "HEADRACE_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}"
  COST 100)

# The test compiles this file against the installed package. The target only tells clang-tidy how.
add_library(adapters_for_lint OBJECT EXCLUDE_FROM_ALL consumer/adapters_test.cpp)
headrace_configure(adapters_for_lint)
target_include_directories(adapters_for_lint SYSTEM PRIVATE /usr/include/eigen3 /usr/include/opencv4)
target_link_libraries(adapters_for_lint PRIVATE headrace::data)
