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
set_property(GLOBAL PROPERTY HEADRACE_HAS_MPICH TRUE)
