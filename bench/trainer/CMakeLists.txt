add_executable(bench_trainer main.cpp)
headrace_configure(bench_trainer)
target_link_libraries(bench_trainer PRIVATE headrace::train)
