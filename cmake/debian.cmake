# `cpack` makes a .deb of what install.cmake installs.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Headrace project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The C++ headers, the static libraries, their CMake package and the headrace command.")

# dpkg-shlibdeps adds what the command needs to run to what a program needs to link.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
list(REMOVE_DUPLICATES headrace_linked_packages)
list(JOIN headrace_linked_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

# Loaded on first use.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, libexpat1, libhdf5-103-1, libheif1, libnettle8, libtiff6")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpich | openmpi-bin")

include(CPack)
