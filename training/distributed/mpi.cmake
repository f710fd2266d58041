# MPICH is optional. Only its header is compiled in, and its library is loaded on first use. CMake's
# own module for MPI may choose Open MPI, whose handles are of another kind.
option(HEADRACE_WITH_MPI "Train on many machines, if MPICH is found" ON)
find_path(HEADRACE_MPICH_INCLUDE_DIR mpi.h PATH_SUFFIXES mpich)
find_library(HEADRACE_MPICH_LIBRARY NAMES mpich mpi)
mark_as_advanced(HEADRACE_MPICH_INCLUDE_DIR HEADRACE_MPICH_LIBRARY)
set(is_mpich "")
if(HEADRACE_WITH_MPI AND HEADRACE_MPICH_INCLUDE_DIR AND HEADRACE_MPICH_LIBRARY)
  file(STRINGS ${HEADRACE_MPICH_INCLUDE_DIR}/mpi.h is_mpich REGEX "^#define MPICH_VERSION")
endif()
if(NOT is_mpich)
  message(STATUS "Headrace is built without MPICH, so training under mpirun is an error")
  return()
endif()

headrace_find_soname(MPICH_SONAME ${HEADRACE_MPICH_LIBRARY})
# On that file alone, so that finding MPICH later recompiles nothing else.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/mpi_transport.cpp PROPERTIES
  COMPILE_DEFINITIONS "HEADRACE_MPICH_SONAME=\"${MPICH_SONAME}\";MPICH_SKIP_MPICXX"
  COMPILE_OPTIONS "-isystem${HEADRACE_MPICH_INCLUDE_DIR}")

# tests/cli/test_ranks.py runs this under mpirun. MPICH is not built for ThreadSanitizer.
if(HEADRACE_BUILD_TESTS AND NOT HEADRACE_SANITIZERS MATCHES thread)
  find_package(GTest REQUIRED)
  add_executable(rank_tests ${PROJECT_SOURCE_DIR}/tests/ranks/ranks_test.cpp)
  headrace_configure(rank_tests)
  headrace_use_internals(rank_tests)
  target_compile_definitions(rank_tests PRIVATE MPICH_SKIP_MPICXX)
  target_compile_options(rank_tests PRIVATE -O0)
  target_include_directories(rank_tests SYSTEM PRIVATE ${HEADRACE_MPICH_INCLUDE_DIR})
  target_link_libraries(rank_tests PRIVATE headrace::train GTest::gmock ${HEADRACE_MPICH_LIBRARY})
endif()
