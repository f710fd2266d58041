# Tests beside today's PyTorch, torchvision, Lightning, Hugging Face and Arrow, which Debian lacks.

if(HEADRACE_SANITIZERS OR NOT HEADRACE_BUILD_PYTHON)
  return()
endif()

# An entry for each folder, since importing the frameworks takes seconds.
file(GLOB files CONFIGURE_DEPENDS */test_*.py)
list(TRANSFORM files REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  add_test(NAME frameworks.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${folder})
  set_tests_properties(frameworks.${name} PROPERTIES LABELS python SKIP_RETURN_CODE 77 COST 90
    ENVIRONMENT "HEADRACE_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
