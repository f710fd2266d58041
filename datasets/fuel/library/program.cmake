# Builds this folder as a program, and puts its bytes into headrace_data: see library_process.h.
# libhdf5 is loaded on first use, not linked.

file(GLOB program_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
get_target_property(sources headrace_data SOURCES)
list(REMOVE_ITEM sources ${program_sources})
set_target_properties(headrace_data PROPERTIES SOURCES "${sources}")

add_executable(headrace_hdf5 ${program_sources} ${PROJECT_SOURCE_DIR}/datasets/fuel/messages.cpp)
headrace_configure(headrace_hdf5)
set_target_properties(headrace_hdf5 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(headrace_hdf5 PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(headrace_hdf5 SYSTEM PRIVATE ${HDF5_INCLUDE_DIR})
# It must need no library that the Python wheel bundles under another name.
target_link_libraries(headrace_hdf5 PRIVATE fmt::fmt-header-only ${CMAKE_DL_LIBS})
# Every program that links Headrace carries it, and the host may have no sanitizer's library.
target_compile_options(headrace_hdf5 PRIVATE -Os -fno-sanitize=all)
target_link_options(headrace_hdf5 PRIVATE -s -fno-sanitize=all)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/library_program.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:headrace_hdf5> -DOUTPUT=${embedded}
    -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS headrace_hdf5 ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  VERBATIM)
target_sources(headrace_data PRIVATE ${embedded})

target_link_libraries(headrace_data PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(${PROJECT_SOURCE_DIR}/datasets/fuel/library_process.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_HDF5_SONAME="${HDF5_SONAME}")
