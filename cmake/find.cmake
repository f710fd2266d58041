# Looks for system libraries, for the build and for the installed package alike. The macros add each
# one's Debian package to `headrace_needed`, and if it is not there to `headrace_missing`, so that
# one message can name them all.

set(headrace_needed "")
set(headrace_missing "")

macro(headrace_note debian_package found)
  list(APPEND headrace_needed ${debian_package})
  if(NOT ${found})
    list(APPEND headrace_missing ${debian_package})
  endif()
endmacro()

macro(headrace_find_package debian_package name)
  find_package(${name} ${ARGN} QUIET)
  headrace_note("${debian_package}" ${name}_FOUND)
endmacro()

# Runs find_KIND for VARIABLE. Its cache entry has a prefix, since the cache is the host project's.
macro(headrace_find debian_package kind variable)
  cmake_language(CALL find_${kind} HEADRACE_${variable} ${ARGN})
  mark_as_advanced(HEADRACE_${variable})
  set(${variable} ${HEADRACE_${variable}})
  headrace_note(${debian_package} ${variable})
endmacro()

# Adds headrace::libNAME, for a library that has no CMake package in Debian. A path in its place
# would tie the installed package to the machine that built it.
macro(headrace_import_library debian_package name)
  headrace_find(${debian_package} library ${name}_LIBRARY ${name})
  if(NOT TARGET headrace::lib${name} AND HEADRACE_${name}_LIBRARY)
    add_library(headrace::lib${name} UNKNOWN IMPORTED)
    set_target_properties(headrace::lib${name} PROPERTIES
      IMPORTED_LOCATION "${HEADRACE_${name}_LIBRARY}")
  endif()
endmacro()

# What a program that uses Headrace is linked with.
macro(headrace_find_linked_libraries)
  headrace_find_package(libc6-dev Threads)
  headrace_find_package(libtbb-dev TBB)
  headrace_find_package(libjpeg-dev JPEG)
  headrace_find_package(libpng-dev PNG)
  headrace_find_package(libgif-dev GIF 5.1)
  headrace_find_package(zlib1g-dev ZLIB)
  headrace_find_package(libhwy-dev hwy)
  headrace_find_package(libfmt-dev fmt)
  headrace_import_library(libdeflate-dev deflate)
  headrace_import_library(libuchardet-dev uchardet)
  headrace_import_library(libutf8proc-dev utf8proc)
  headrace_import_library(libwebp-dev webp)
  headrace_import_library(libwebp-dev webpdemux)
endmacro()

function(headrace_describe_missing variable)
  list(REMOVE_DUPLICATES headrace_missing)
  list(JOIN headrace_missing " " packages)
  # CMake does not wrap an indented line.
  set(${variable} "Headrace lacks system libraries. On Debian, run:\n  apt-get install ${packages}\n"
    PARENT_SCOPE)
endfunction()
