# Takes the sources of the program or module TARGET out of headrace_data, and gives that library
# `std::string_view NAMESPACE::FUNCTION()`, which has the bytes of the built file.
function(headrace_embed target namespace function)
  get_target_property(own ${target} SOURCES)
  get_target_property(sources headrace_data SOURCES)
  list(REMOVE_ITEM sources ${own})
  set_target_properties(headrace_data PROPERTIES SOURCES "${sources}")

  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  # Every program that links Headrace carries it, and the host may have no sanitizer's library.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -s -fno-sanitize=all)

  set(file ${CMAKE_CURRENT_BINARY_DIR}/${function}.bin)
  add_custom_command(OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${target}> ${file}
    DEPENDS ${target}
    VERBATIM)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_PRECOMPILE_HEADERS ON)
  target_sources(headrace_data PRIVATE ${source})
endfunction()
