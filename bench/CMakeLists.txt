add_subdirectory(mount)

# Their times and their memory mean nothing under a sanitizer.
if(NOT HEADRACE_SANITIZERS)
  add_subdirectory(consumer)
  add_subdirectory(kernels)
  add_subdirectory(proxy)
  add_subdirectory(trainer)
endif()
