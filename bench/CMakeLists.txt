add_subdirectory(kernels)

# Its times and its memory mean nothing under a sanitizer.
if(NOT HEADRACE_SANITIZERS)
  add_subdirectory(consumer)
endif()
