# Everything comes from the system.

include(${CMAKE_CURRENT_LIST_DIR}/find.cmake)
headrace_find_linked_libraries()
set(headrace_linked_packages ${headrace_needed})
headrace_find(libwebp-dev path WEBP_INCLUDE_DIR webp/demux.h)

# Header-only.
headrace_find_package(libboost-dev Boost)
headrace_find_package(nlohmann-json3-dev nlohmann_json)
headrace_find(libeigen3-dev path EIGEN_INCLUDE_DIR Eigen/LU PATH_SUFFIXES eigen3)
headrace_find(librandom123-dev path RANDOM123_INCLUDE_DIR Random123/philox.h)
headrace_find(libxxhash-dev path XXHASH_INCLUDE_DIR xxhash.h)

# CMake's own module for HDF5 needs a C compiler, and may choose a build for MPI.
headrace_find(libhdf5-dev path HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
headrace_find(libhdf5-dev library HDF5_LIBRARY NAMES hdf5_serial hdf5)

# 4.5 is the first that can be kept from printing without changing the settings of the process.
headrace_find_package(libtiff-dev TIFF 4.5)

headrace_find(libheif-dev path HEIF_INCLUDE_DIR libheif/heif.h)
headrace_find(libheif-dev library HEIF_LIBRARY heif)

# src/image/opencv.h says why these are the static libraries.
headrace_find(libopencv-imgproc-dev path OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
headrace_find(libopencv-imgproc-dev library OPENCV_IMGPROC_ARCHIVE libopencv_imgproc.a)
headrace_find(libopencv-core-dev library OPENCV_CORE_ARCHIVE libopencv_core.a)

# For URLs.
headrace_find(libcurl4-openssl-dev path CURL_INCLUDE_DIR curl/curl.h)
headrace_find(libcurl4-openssl-dev library CURL_LIBRARY curl)
headrace_find(libexpat1-dev path EXPAT_INCLUDE_DIR expat.h)
headrace_find(libexpat1-dev library EXPAT_LIBRARY expat)
headrace_find(nettle-dev path NETTLE_INCLUDE_DIR nettle/hmac.h)
headrace_find(nettle-dev library NETTLE_LIBRARY nettle)

if(HEADRACE_BUILD_CLI)
  headrace_find_package(libcli11-dev CLI11)
endif()
if(HEADRACE_BUILD_TESTS)
  headrace_find_package("libgmock-dev;libgtest-dev" GTest)
  headrace_find_package(libbenchmark-dev benchmark)
  headrace_find(libboost-context-dev library BOOST_CONTEXT_LIBRARY boost_context)
endif()

if(headrace_missing)
  headrace_describe_missing(advice)
  message(FATAL_ERROR "${advice}")
endif()

# Sets VARIABLE to the name by which src/system/files/shared_library.h loads LIBRARY at run time.
function(headrace_find_soname variable library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${library} is not a shared library with a soname")
  endif()
  set(${variable} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

headrace_find_soname(HDF5_SONAME ${HDF5_LIBRARY})
headrace_find_soname(TIFF_SONAME ${TIFF_LIBRARY_RELEASE})
headrace_find_soname(HEIF_SONAME ${HEIF_LIBRARY})
headrace_find_soname(CURL_SONAME ${CURL_LIBRARY})
headrace_find_soname(EXPAT_SONAME ${EXPAT_LIBRARY})
headrace_find_soname(NETTLE_SONAME ${NETTLE_LIBRARY})
