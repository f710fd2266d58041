# tests/cli/test_ranks.py runs this under mpirun. MPICH is not built for ThreadSanitizer.
# CMake's own module for MPI may choose Open MPI.
find_path(HEADRACE_MPICH_INCLUDE_DIR mpi.h PATH_SUFFIXES mpich)
find_library(HEADRACE_MPICH_LIBRARY mpich)
mark_as_advanced(HEADRACE_MPICH_INCLUDE_DIR HEADRACE_MPICH_LIBRARY)
if(NOT (HEADRACE_WITH_MPI AND HEADRACE_MPICH_INCLUDE_DIR AND HEADRACE_MPICH_LIBRARY)
   OR HEADRACE_SANITIZERS MATCHES thread)
  return()
endif()

add_executable(rank_tests grids_test.cpp metrics_test.cpp)
if(TARGET cuda_double)
  target_sources(rank_tests PRIVATE gpu_test.cpp)
  target_link_libraries(rank_tests PRIVATE cuda_double)
  headrace_use_cuda_headers(rank_tests)
endif()
# Its last test ends a rank.
target_sources(rank_tests PRIVATE ranks_test.cpp)
headrace_configure(rank_tests)
headrace_use_internals(rank_tests)
target_compile_definitions(rank_tests PRIVATE MPICH_SKIP_MPICXX)
target_compile_options(rank_tests PRIVATE -O0)
target_include_directories(rank_tests SYSTEM PRIVATE ${HEADRACE_MPICH_INCLUDE_DIR})
target_link_libraries(rank_tests PRIVATE headrace::train GTest::gmock ${HEADRACE_MPICH_LIBRARY})
