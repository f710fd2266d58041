# A project that builds Headrace as a part of itself: from the folder CHECKOUT, or from `url` and
# `commit` by the manual's sample.
cmake_minimum_required(VERSION 3.25)
project(host VERSION 7 LANGUAGES CXX)

add_executable(app own_training_loop.cpp)
if(url)
  include(from_the_manual.cmake)
else()
  add_subdirectory(${CHECKOUT} headrace)
  target_link_libraries(app PRIVATE headrace::data)
endif()

add_executable(train_mlp EXCLUDE_FROM_ALL train_mlp.cpp)
target_link_libraries(train_mlp PRIVATE headrace::train)
