# Gives headrace_train its CUDA back end, if there is a toolkit.
#
# The kernels and NVIDIA's static runtime go into the library itself, and the driver and cuBLAS are
# loaded on first use. So nothing that links Headrace needs a toolkit, or a file beside it.

option(HEADRACE_CUDA "Build the CUDA back end if nvcc is found" ON)
set(HEADRACE_CUDA_ARCHITECTURES "$ENV{HEADRACE_CUDA_ARCHITECTURES}" CACHE STRING
  "The compute capabilities to compile for, as in 80;90; by default one for each generation from 75")

# Code for one capability also runs on the later ones with its major number.
function(headrace_choose_architectures)
  set(chosen ${HEADRACE_CUDA_ARCHITECTURES})
  if(NOT chosen)
    set(chosen 75 80 90)
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      list(APPEND chosen 100 120)
    endif()
  endif()
  if(NOT chosen MATCHES "^[0-9]+(;[0-9]+)*$")
    message(FATAL_ERROR "HEADRACE_CUDA_ARCHITECTURES must be numbers, as in 80;90, not ${chosen}")
  endif()
  list(SORT chosen COMPARE NATURAL)
  set_property(GLOBAL PROPERTY HEADRACE_GPU_CAPABILITIES ${chosen})
endfunction()

# What the back end's host code needs. The tests' double does too.
function(headrace_use_cuda_headers target)
  get_property(folders GLOBAL PROPERTY HEADRACE_CUDA_INCLUDE_DIRS)
  get_property(capabilities GLOBAL PROPERTY HEADRACE_GPU_CAPABILITIES)
  list(JOIN capabilities "," capabilities)
  target_include_directories(${target} SYSTEM PRIVATE ${folders})
  target_compile_definitions(${target} PRIVATE HEADRACE_GPU_CAPABILITIES=${capabilities})
endfunction()

function(headrace_leave_out pattern)
  get_target_property(sources headrace_train SOURCES)
  list(FILTER sources EXCLUDE REGEX "/training/backend/cuda/${pattern}$")
  set_target_properties(headrace_train PROPERTIES SOURCES "${sources}")
endfunction()

# A command of its own, because enabling CMake's CUDA language would pass the need for a toolkit on
# to every project that links the installed library.
function(headrace_add_device_code)
  set(source ${PROJECT_SOURCE_DIR}/training/backend/cuda/nvidia/device_code.cu)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/device_code.o)
  get_property(capabilities GLOBAL PROPERTY HEADRACE_GPU_CAPABILITIES)
  list(GET capabilities -1 newest)
  # Each from its own PTX: for sm_90 from an older one's, CUB 3.3.0 to 3.3.3 leaves out a wait.
  list(TRANSFORM capabilities REPLACE ".+" "--generate-code=arch=compute_\\0,code=sm_\\0"
    OUTPUT_VARIABLE targets)
  list(JOIN capabilities ", " names)
  if(HEADRACE_WARNINGS_AS_ERRORS)
    set(strictness --Werror all-warnings)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set(host_compiler -ccbin ${CMAKE_CXX_COMPILER})
  endif()
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} ${host_compiler}
      -std=c++20 -O2 -DNDEBUG -Xcompiler=-fPIC ${strictness}
      # Kernels index std::array, and flush denormals as the CPU's do. Warning 554 is wrong about a
      # conversion that a constraint removes. scripts/check-gpu has these flags too.
      --expt-relaxed-constexpr --ftz=true --diag-suppress=554
      ${targets} --generate-code=arch=compute_${newest},code=compute_${newest} --threads=0
      -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
      -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Building CUDA kernels for the compute capabilities ${names}"
    VERBATIM)
  target_sources(headrace_train PRIVATE ${object})
endfunction()

function(headrace_add_cuda_runtime)
  get_target_property(archive CUDA::cudart_static IMPORTED_LOCATION)
  execute_process(COMMAND ${CMAKE_AR} t ${archive} OUTPUT_VARIABLE members
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" members "${members}")
  list(TRANSFORM members PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
  add_custom_command(OUTPUT ${members} COMMAND ${CMAKE_AR} x ${archive} DEPENDS ${archive} VERBATIM)
  target_sources(headrace_train PRIVATE ${members})
  target_link_libraries(headrace_train PRIVATE Threads::Threads ${CMAKE_DL_LIBS} rt)
endfunction()

if(HEADRACE_CUDA)
  # 12 is the first to compile C++20.
  find_package(CUDAToolkit 12 QUIET)
endif()
set(has_toolkit OFF)
if(HEADRACE_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cudart_static
   AND TARGET CUDA::cublas)
  set(has_toolkit ON)
  set_property(GLOBAL PROPERTY HEADRACE_CUDA_INCLUDE_DIRS ${CUDAToolkit_INCLUDE_DIRS})
  headrace_choose_architectures()
endif()

# NVIDIA's driver does not run under the sanitizers, which see the back end through the tests' double.
if(has_toolkit AND NOT HEADRACE_SANITIZERS)
  message(STATUS "Headrace: building the CUDA back end with CUDA ${CUDAToolkit_VERSION}")
  headrace_leave_out("absent/absent.cpp")
  headrace_use_cuda_headers(headrace_train)
  headrace_add_device_code()
  headrace_add_cuda_runtime()
else()
  message(STATUS "Headrace: building without the CUDA back end")
  headrace_leave_out("(nvidia/)?[^/]+")
endif()
