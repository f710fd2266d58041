# Builds this folder as a program, and puts its bytes into headrace_data: see library_process.h.
# libhdf5 is loaded on first use, not linked.

file(GLOB program_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_executable(headrace_hdf5 ${program_sources})
headrace_embed(headrace_hdf5 headrace::detail::fuel library_program)
target_sources(headrace_hdf5 PRIVATE ${PROJECT_SOURCE_DIR}/datasets/fuel/messages.cpp)
headrace_configure(headrace_hdf5)
set_target_properties(headrace_hdf5 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(headrace_hdf5 SYSTEM PRIVATE ${HDF5_INCLUDE_DIR})
# It must need no library that the Python wheel bundles under another name.
target_link_libraries(headrace_hdf5 PRIVATE fmt::fmt-header-only ${CMAKE_DL_LIBS})
target_compile_options(headrace_hdf5 PRIVATE -Os)

target_link_libraries(headrace_data PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(${PROJECT_SOURCE_DIR}/datasets/fuel/library_process.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_HDF5_SONAME="${HDF5_SONAME}")
