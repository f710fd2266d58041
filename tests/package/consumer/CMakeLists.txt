# A project that uses the installed package. The test copies it out, with two of the examples and
# the manual's sample.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

add_executable(app own_training_loop.cpp)
include(from_the_manual.cmake)

find_package(headrace REQUIRED COMPONENTS data train)
add_executable(train_mlp train_mlp.cpp)
target_link_libraries(train_mlp PRIVATE headrace::train)

# OpenCV's CMake package comes only with all of its modules.
find_path(OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
find_package(GTest REQUIRED)
add_executable(adapters_test adapters_test.cpp)
target_include_directories(adapters_test SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR})
target_link_libraries(adapters_test PRIVATE headrace::data opencv_core GTest::gtest_main)

# The adapters' code is compiled with their users' warnings, and an installed header's are hidden.
set_target_properties(adapters_test PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
target_compile_options(adapters_test PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Werror)
