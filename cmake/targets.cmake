include(${CMAKE_CURRENT_LIST_DIR}/sanitizers.cmake)

# The files of one folder are compiled as one, in a fraction of the time. So names in unnamed
# namespaces must differ within a folder.
function(headrace_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes such a file again for each instruction set.
    file(STRINGS ${source} alone REGEX HWY_TARGET_INCLUDE)
    if(NOT alone)
      cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE folder)
      cmake_path(GET folder PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# The settings that all of the project's own code is compiled with.
function(headrace_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor)
  # GCC 12 reports overlaps that cannot happen inside std::string's operator+ (GCC bug 105329).
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # It suspects any function that is given a temporary and returns a reference.
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
  # Clang warns of what GCC 12's std::stable_sort uses inside. GCC keeps the warning.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    COMPILE_WARNING_AS_ERROR "${HEADRACE_WARNINGS_AS_ERRORS}")
  headrace_group_by_folder(${target})
endfunction()

# Lets a target include the internal headers, by their paths from the project's root.
function(headrace_use_internals target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt hwy::hwy)
endfunction()

# Adds the library headrace::NAME, from every .cpp file under the folders given.
function(headrace_library name)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(headrace_${name} STATIC ${sources})
  add_library(headrace::${name} ALIAS headrace_${name})
  target_include_directories(headrace_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set_target_properties(headrace_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    EXPORT_NAME ${name})
  target_compile_options(headrace_${name} PRIVATE -fno-semantic-interposition)
  headrace_configure(headrace_${name})
  headrace_use_internals(headrace_${name})
  headrace_precompile(headrace_${name})
endfunction()
