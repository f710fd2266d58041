if(HEADRACE_SANITIZERS OR NOT HEADRACE_BUILD_PYTHON)
  return()
endif()

# python/CMakeLists.txt found it, in a scope of its own.
find_package(Python REQUIRED COMPONENTS Interpreter)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM stem)
  add_test(NAME python.${stem} COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${file})
  set_tests_properties(python.${stem} PROPERTIES LABELS python ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;HEADRACE_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
