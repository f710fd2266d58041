headrace_tests(train_tests headrace::train .)
target_compile_definitions(train_tests PRIVATE
  HEADRACE_PYTORCH_STEPS="${CMAKE_CURRENT_SOURCE_DIR}/pytorch_steps.txt")
target_sources(train_tests PRIVATE ../support/files.cpp)
target_link_libraries(train_tests PRIVATE nlohmann_json::nlohmann_json)
