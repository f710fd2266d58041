headrace_library(data src transformers datasets tools)
target_include_directories(headrace_data SYSTEM PRIVATE
  ${BOOST_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(headrace_data PRIVATE
  Threads::Threads TBB::tbb JPEG::JPEG PNG::PNG ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_link_libraries(headrace_data PRIVATE
  headrace::libdeflate headrace::libuchardet headrace::libutf8proc)

# glibc has iconv, but a prefix such as conda's may hide it behind the header of GNU libiconv.
find_library(HEADRACE_ICONV_LIBRARY iconv)
if(HEADRACE_ICONV_LIBRARY)
  target_link_libraries(headrace_data PRIVATE ${HEADRACE_ICONV_LIBRARY})
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
include(${PROJECT_SOURCE_DIR}/datasets/fuel/library/program.cmake)
include(image/opencv/module.cmake)

# giflib and libwebp are small. libtiff brings ten more libraries, so it is loaded on first use.
target_include_directories(headrace_data SYSTEM PRIVATE ${WEBP_INCLUDE_DIR} ${TIFF_INCLUDE_DIRS})
target_link_libraries(headrace_data PRIVATE GIF::GIF headrace::libwebpdemux headrace::libwebp)
set_source_files_properties(codecs/tiff_file.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_TIFF_SONAME="${TIFF_SONAME}")

# So is libheif, with its video decoders.
target_include_directories(headrace_data SYSTEM PRIVATE ${HEIF_INCLUDE_DIR})
set_source_files_properties(codecs/heif.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_HEIF_SONAME="${HEIF_SONAME}")

# What reads URLs is loaded on first use too.
target_include_directories(headrace_data SYSTEM PRIVATE
  ${CURL_INCLUDE_DIR} ${EXPAT_INCLUDE_DIR} ${NETTLE_INCLUDE_DIR})
set_source_files_properties(system/remote/libcurl.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_CURL_SONAME="${CURL_SONAME}")
set_source_files_properties(system/remote/xml.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_EXPAT_SONAME="${EXPAT_SONAME}")
set_source_files_properties(system/remote/signature.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_NETTLE_SONAME="${NETTLE_SONAME}")

# A fused multiply-add rounds differently, and a batch's bytes must not depend on the processor.
target_compile_options(headrace_data PRIVATE -ffp-contract=off)
# This changes no result, and lets the compiler vectorise a choice between two floats.
set_source_files_properties(image/color_changes.cpp image/warp_bytes.cpp PROPERTIES
  COMPILE_OPTIONS -fno-trapping-math
  SKIP_PRECOMPILE_HEADERS ON)

# See system/threads/hand_off.h.
if(HEADRACE_SANITIZERS MATCHES thread)
  set_source_files_properties(system/threads/arena.cpp system/threads/pointer_stack.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread
    SKIP_PRECOMPILE_HEADERS ON
    COMPILE_DEFINITIONS HEADRACE_ANNOTATE_HAND_OFFS)
endif()
