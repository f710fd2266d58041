# MPI's library is loaded on first use, and none of its headers is needed.
option(HEADRACE_WITH_MPI "Train on many machines, under MPICH or Open MPI" ON)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/transport.cpp PROPERTIES
  COMPILE_DEFINITIONS "HEADRACE_WITH_MPI=$<IF:$<BOOL:${HEADRACE_WITH_MPI}>,true,false>")
