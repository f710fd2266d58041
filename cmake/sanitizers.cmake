if(HEADRACE_SANITIZERS)
  add_compile_options(-fsanitize=${HEADRACE_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # AddressSanitizer finds these faults too, and checking twice makes the build a third slower.
  if(HEADRACE_SANITIZERS MATCHES "address.*undefined")
    add_compile_options(-fno-sanitize=null,object-size,vptr)
  endif()
  # GCC documents that instrumentation makes this warning wrong; the release build keeps it.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=${HEADRACE_SANITIZERS})
  # Lets ccache keep what is compiled with a precompiled header.
  add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Precompiles the usual system headers, and those given, for a target of many units. Only the
# sanitizer builds do, so that the release build shows a missing #include.
function(headrace_precompile target)
  if(NOT HEADRACE_SANITIZERS)
    return()
  endif()
  set(headers algorithm array atomic bit chrono cmath condition_variable deque filesystem fstream
      functional map memory mutex numeric optional set span sstream stop_token string thread
      unordered_map variant vector fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
