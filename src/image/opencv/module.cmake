# Builds module.cpp as a shared library, and puts its bytes into headrace_data: see opencv.h.

add_library(headrace_opencv MODULE ${CMAKE_CURRENT_LIST_DIR}/module.cpp)
headrace_configure(headrace_opencv)
target_include_directories(headrace_opencv SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
target_link_libraries(headrace_opencv PRIVATE
  ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(headrace_opencv PRIVATE
  LINKER:--gc-sections,--no-undefined,--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

if(OPENCV_CORE_LIBRARY MATCHES "[.]a$")
  # OpenCV's core refers to LAPACK, OpenGL and zlib, for work that is never asked of it here.
  foreach(name cblas_cgemm cblas_dgemm cblas_sgemm cblas_zgemm glXGetProcAddressARB
      dgels_ dgeqrf_ dgesdd_ dgesv_ dgetrf_ dposv_ dpotrf_ gzclose gzeof gzgets gzopen gzputs
      gzrewind sgels_ sgeqrf_ sgesdd_ sgesv_ sgetrf_ sposv_ spotrf_)
    target_link_options(headrace_opencv PRIVATE LINKER:--defsym=${name}=headrace_never_called)
  endforeach()
else()
  target_compile_definitions(headrace_opencv PRIVATE HEADRACE_SHARED_OPENCV)
endif()

headrace_embed(headrace_opencv headrace::detail opencv_module)
