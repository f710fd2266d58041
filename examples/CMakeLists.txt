function(headrace_example name library)
  add_executable(${name} ${name}.cpp)
  headrace_configure(${name})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

headrace_example(stream_crops headrace::data)
headrace_example(train_mlp headrace::train)
headrace_example(queue_regression headrace::train)
