# A project that builds Headrace as a part of itself: from the folder CHECKOUT, or from GIT_URL.
cmake_minimum_required(VERSION 3.25)
project(host VERSION 7 LANGUAGES CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(headrace GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(headrace)
else()
  add_subdirectory(${CHECKOUT} headrace)
endif()

add_executable(own_training_loop own_training_loop.cpp)
target_link_libraries(own_training_loop PRIVATE headrace::data)

add_executable(train_mlp EXCLUDE_FROM_ALL train_mlp.cpp)
target_link_libraries(train_mlp PRIVATE headrace::train)
