find_package(benchmark REQUIRED)

add_executable(kernel_bench kernel_bench.cpp)
headrace_configure(kernel_bench)
headrace_use_internals(kernel_bench)
target_link_libraries(kernel_bench PRIVATE headrace::train benchmark::benchmark_main)

add_executable(profiler_overhead profiler_overhead.cpp)
headrace_configure(profiler_overhead)
headrace_use_internals(profiler_overhead)
target_link_libraries(profiler_overhead PRIVATE headrace::data)

add_executable(decoder_bench decoder_bench.cpp)
headrace_configure(decoder_bench)
headrace_use_internals(decoder_bench)
target_link_libraries(decoder_bench PRIVATE headrace::data)
