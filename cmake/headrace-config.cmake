# What find_package(headrace) reads. It gives headrace::data and headrace::train.

# The function keeps the variables of the searches from the caller's.
function(headrace_import)
  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/find.cmake)
  headrace_find_linked_libraries()
  headrace_describe_problems(problem)
  if(NOT problem)
    include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/headrace-targets.cmake)
    foreach(component IN LISTS headrace_FIND_COMPONENTS)
      if(component MATCHES "^(data|train)$")
        set(headrace_${component}_FOUND TRUE PARENT_SCOPE)
      elseif(headrace_FIND_REQUIRED_${component})
        set(problem "Headrace has no component '${component}', only 'data' and 'train'.")
      endif()
    endforeach()
  endif()
  if(problem)
    set(headrace_FOUND FALSE PARENT_SCOPE)
    set(headrace_NOT_FOUND_MESSAGE "${problem}" PARENT_SCOPE)
  endif()
endfunction()

headrace_import()
