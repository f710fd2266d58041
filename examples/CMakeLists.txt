# A program from each file. The linker takes nothing of the trainer for those that only load data.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# The tests name the examples that they run, and a sanitizer has no use for the others.
file(GLOB command_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/cli/*.py)
set(tested "")
foreach(file IN LISTS command_tests)
  file(STRINGS ${file} lines REGEX "program=")
  string(APPEND tested "${lines}")
endforeach()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(NOT HEADRACE_SANITIZERS OR tested MATCHES "program=\"${name}\"")
    add_executable(${name} ${source})
    headrace_configure(${name})
    target_link_libraries(${name} PRIVATE headrace::train)
  endif()
endforeach()
