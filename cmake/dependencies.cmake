# Everything comes from the system; scripts/build has the Debian package names.

find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(Boost REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(GIF 5.1 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Without CMake packages in Debian.
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

# Header-only, and without CMake packages.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Debian's libwebp has no CMake package either.
find_path(WEBP_INCLUDE_DIR webp/demux.h REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_library(WEBP_DEMUX_LIBRARY webpdemux REQUIRED)

# Sets VARIABLE to the name by which src/io/shared_library.h loads LIBRARY at run time.
function(headrace_find_soname variable library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${library} is not a shared library with a soname")
  endif()
  set(${variable} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

# CMake's own module for HDF5 needs a C compiler, and may choose a build for MPI.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)
headrace_find_soname(HDF5_SONAME ${HDF5_LIBRARY})

# 4.5 is the first that can be kept from printing without changing the settings of the process.
find_package(TIFF 4.5 REQUIRED)
headrace_find_soname(TIFF_SONAME ${TIFF_LIBRARY_RELEASE})
