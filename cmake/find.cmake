# Looks for system libraries, for the build and for the installed package alike. The macros add each
# one's Debian package to `headrace_needed`, and if it is not there to `headrace_missing`. What is
# too old goes to `headrace_too_old`. One message can then name them all.

set(headrace_needed "")
set(headrace_missing "")
set(headrace_too_old "")

macro(headrace_note debian_package found)
  list(APPEND headrace_needed ${debian_package})
  if(NOT ${found})
    list(APPEND headrace_missing ${debian_package})
  endif()
endmacro()

macro(headrace_check_version name found needed)
  if("${found}" VERSION_LESS "${needed}")
    list(APPEND headrace_too_old "${name}: found ${found}, needs ${needed} or later")
  endif()
endmacro()

# A third argument is the oldest version that will do. find_package is not given it, since it would
# take an old package for a missing one, and may refuse a new major version.
macro(headrace_find_package debian_package name)
  find_package(${name} QUIET)
  headrace_note("${debian_package}" ${name}_FOUND)
  if(${name}_FOUND AND ${ARGC} EQUAL 3)
    if(${name}_VERSION)
      headrace_check_version(${name} "${${name}_VERSION}" "${ARGN}")
    elseif(${name}_VERSION_STRING)
      headrace_check_version(${name} "${${name}_VERSION_STRING}" "${ARGN}")
    endif()
  endif()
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
  headrace_find_package(libtbb-dev TBB 2021.5)
  headrace_find_package(libjpeg-dev JPEG)
  headrace_find_package(libpng-dev PNG 1.6)
  headrace_find_package(libgif-dev GIF 5.1)
  headrace_find_package(zlib1g-dev ZLIB)
  headrace_find_package(libhwy-dev hwy 1.0)
  headrace_find_package(libfmt-dev fmt 9)
  headrace_import_library(libdeflate-dev deflate)
  headrace_import_library(libuchardet-dev uchardet)
  headrace_import_library(libutf8proc-dev utf8proc)
  headrace_import_library(libwebp-dev webp)
  headrace_import_library(libwebp-dev webpdemux)
endmacro()

# Sets VARIABLE to a message about all that is missing or too old, or to nothing.
function(headrace_describe_problems variable)
  # CMake does not wrap an indented line.
  set(text "")
  if(headrace_missing)
    list(REMOVE_DUPLICATES headrace_missing)
    list(JOIN headrace_missing " " packages)
    string(APPEND text
      "Headrace lacks system libraries. On Debian, run:\n  apt-get install ${packages}\n")
  endif()
  if(headrace_too_old)
    list(JOIN headrace_too_old "\n  " lines)
    string(APPEND text "These are too old for Headrace:\n  ${lines}\n")
  endif()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()
