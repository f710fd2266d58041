file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench_consumer ${sources})
headrace_configure(bench_consumer)
target_link_libraries(bench_consumer PRIVATE headrace::data fmt::fmt)
