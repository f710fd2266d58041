headrace_library(train training)
target_link_libraries(headrace_train PUBLIC headrace::data)

# Lets the compiler vectorise the optimizers' rules, square roots included.
target_compile_options(headrace_train PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast)
# Clang warns of each loop that it was told it may vectorise and did not.
target_compile_options(headrace_train PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_link_libraries(headrace_train PRIVATE nlohmann_json::nlohmann_json)

include(${PROJECT_SOURCE_DIR}/cmake/cuda.cmake)
include(execution/distributed/mpi.cmake)
