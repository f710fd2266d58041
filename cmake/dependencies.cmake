# Everything comes from the system, or from the prefixes in CMAKE_PREFIX_PATH. docs/install.md has a
# table of the oldest versions.

include(${CMAKE_CURRENT_LIST_DIR}/find.cmake)

# Checks the version that a header states in the macros given, from the major number on.
function(headrace_check_header name needed pattern)
  file(GLOB headers ${pattern})
  if(NOT headers)
    return()  # It is reported as missing.
  endif()
  list(GET headers 0 header)
  set(numbers "")
  foreach(macro IN LISTS ARGN)
    file(STRINGS ${header} line REGEX "^# *define +${macro}[ \t]")
    if(line MATCHES "${macro}[ \t\"]+([0-9.]+)")
      list(APPEND numbers ${CMAKE_MATCH_1})
    endif()
  endforeach()
  list(JOIN numbers . found)
  if(found STREQUAL "")
    set(found "no version in ${header}")
  endif()
  headrace_check_version(${name} "${found}" ${needed})
  return(PROPAGATE headrace_too_old)
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  headrace_check_version(GCC ${CMAKE_CXX_COMPILER_VERSION} 11)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  headrace_check_version(Clang ${CMAKE_CXX_COMPILER_VERSION} 16)
endif()

headrace_find_linked_libraries()
set(headrace_linked_packages ${headrace_needed})
headrace_find(libwebp-dev path WEBP_INCLUDE_DIR webp/demux.h)
# Other libjpegs cannot decode a part of an image. Debian has the header in a folder for each
# processor.
headrace_check_header(libjpeg-turbo 2.0
  "${JPEG_INCLUDE_DIR}/jconfig.h;${JPEG_INCLUDE_DIR}/${CMAKE_LIBRARY_ARCHITECTURE}/jconfig.h"
  LIBJPEG_TURBO_VERSION)

# Header-only.
headrace_find(libboost-dev path BOOST_INCLUDE_DIR boost/lockfree/stack.hpp)
headrace_find_package(nlohmann-json3-dev nlohmann_json 3.11)
headrace_find(libeigen3-dev path EIGEN_INCLUDE_DIR Eigen/LU PATH_SUFFIXES eigen3)
headrace_find(libxxhash-dev path XXHASH_INCLUDE_DIR xxhash.h)
# Earlier versions give other hashes, and so other random draws.
headrace_check_header(xxHash 0.8 ${XXHASH_INCLUDE_DIR}/xxhash.h
  XXH_VERSION_MAJOR XXH_VERSION_MINOR XXH_VERSION_RELEASE)

# CMake's own module for HDF5 needs a C compiler, and may choose a build for MPI.
headrace_find(libhdf5-dev path HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
headrace_find(libhdf5-dev library HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR)
headrace_check_header(HDF5 1.10 ${HDF5_INCLUDE_DIR}/H5public.h
  H5_VERS_MAJOR H5_VERS_MINOR H5_VERS_RELEASE)

# 4.5 is the first that can be kept from printing without changing the settings of the process.
headrace_find_package(libtiff-dev TIFF 4.5)

headrace_find(libheif-dev path HEIF_INCLUDE_DIR libheif/heif.h)
headrace_find(libheif-dev library HEIF_LIBRARY heif)
# 1.13 is the first that can be kept from starting threads.
headrace_check_header(libheif 1.13 ${HEIF_INCLUDE_DIR}/libheif/heif_version.h LIBHEIF_VERSION)

# src/image/opencv.h says why the static libraries are better. conda-forge has none.
headrace_find(libopencv-imgproc-dev path OPENCV_INCLUDE_DIR opencv2/imgproc.hpp
  PATH_SUFFIXES opencv4)
headrace_find(libopencv-imgproc-dev library OPENCV_IMGPROC_LIBRARY
  NAMES libopencv_imgproc.a opencv_imgproc NAMES_PER_DIR)
headrace_find(libopencv-core-dev library OPENCV_CORE_LIBRARY
  NAMES libopencv_core.a opencv_core NAMES_PER_DIR)
headrace_check_header(OpenCV 4.0 ${OPENCV_INCLUDE_DIR}/opencv2/core/version.hpp
  CV_VERSION_MAJOR CV_VERSION_MINOR CV_VERSION_REVISION)

# For URLs.
headrace_find(libcurl4-openssl-dev path CURL_INCLUDE_DIR curl/curl.h)
headrace_find(libcurl4-openssl-dev library CURL_LIBRARY curl)
headrace_check_header(libcurl 7.66 ${CURL_INCLUDE_DIR}/curl/curlver.h LIBCURL_VERSION)
headrace_find(libexpat1-dev path EXPAT_INCLUDE_DIR expat.h)
headrace_find(libexpat1-dev library EXPAT_LIBRARY expat)
headrace_find(nettle-dev path NETTLE_INCLUDE_DIR nettle/hmac.h)
headrace_find(nettle-dev library NETTLE_LIBRARY nettle)

if(HEADRACE_BUILD_CLI)
  headrace_find_package(libcli11-dev CLI11 2.1)
endif()
if(HEADRACE_BUILD_TESTS)
  headrace_find_package("libgmock-dev;libgtest-dev" GTest)
  headrace_find_package(libbenchmark-dev benchmark)
  headrace_find(libboost-context-dev library BOOST_CONTEXT_LIBRARY boost_context)
endif()

headrace_describe_problems(problems)
if(problems)
  message(FATAL_ERROR "${problems}"
    "Or take the compiler and the libraries from conda-forge, which needs no root:\n"
    "  scripts/install-with-conda FOLDER\n")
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
