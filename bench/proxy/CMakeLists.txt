add_executable(slow_proxy main.cpp)
headrace_configure(slow_proxy)
target_include_directories(slow_proxy PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(slow_proxy PRIVATE fmt::fmt)
