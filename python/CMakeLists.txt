# The Python package: python/headrace around the extension that python/bindings builds.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Headrace needs Python 3.10 or later, with its headers. On Debian, run:\n"
                      "  apt-get install python3-dev\n")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/headrace)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# One binary serves every Python from 3.10 on. The part of nanobind that cannot keep to the stable
# ABI comes from the package nanobind-backend.
nanobind_add_module(_core BACKEND_MODULE nanobind_backend NB_DOMAIN headrace
  NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${sources})
headrace_configure(_core)
target_include_directories(_core SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(_core PRIVATE headrace::train)
target_compile_definitions(_core PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")
# Its work is once a batch, and optimising it further would double the time to compile it.
target_compile_options(_core PRIVATE -Og)
# No other module in the process sees the library's symbols, or puts its own in their place.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
add_custom_target(python_package DEPENDS _core headrace)

# A wheel's binaries. pyproject.toml adds the Python files.
set(for_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _core DESTINATION headrace ${for_wheel})
install(TARGETS headrace DESTINATION headrace/_native ${for_wheel})
set_target_properties(_core headrace PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# scripts/build-wheel hands the wheel to auditwheel, which bundles only what is linked. So each
# library that is loaded on first use gets an empty one that links it, in auditwheel's folder and
# under the name that src/system/files/shared_library.cpp tries first.
function(headrace_bundle target soname library)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(${target} MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ${library})
  set_target_properties(${target} PROPERTIES
    PREFIX headrace- OUTPUT_NAME ${soname} SUFFIX "" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION headrace.libs ${for_wheel})
  add_dependencies(python_package ${target})
endfunction()

option(HEADRACE_FOR_AUDITWHEEL "Have auditwheel bundle libhdf5, libtiff and Nettle too" OFF)
if(HEADRACE_FOR_AUDITWHEEL)
  headrace_bundle(bundled_hdf5 ${HDF5_SONAME} ${HDF5_LIBRARY})
  headrace_bundle(bundled_nettle ${NETTLE_SONAME} ${NETTLE_LIBRARY})
  headrace_bundle(bundled_tiff ${TIFF_SONAME} ${TIFF_LIBRARY_RELEASE})
endif()

# With these links, the package can be imported from this build folder without installing it.
if(NOT SKBUILD)
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/headrace
    headrace/[a-z]* headrace/_*.py*)
  file(MAKE_DIRECTORY ${package}/_native)
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/headrace/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/headrace ${package}/_native/headrace SYMBOLIC)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import nanobind_backend as b; print(b.__path__[0])"
    OUTPUT_VARIABLE backend OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(CREATE_LINK ${backend} ${CMAKE_CURRENT_BINARY_DIR}/nanobind_backend SYMBOLIC)
  # Python would prefer an extension that an earlier build made for its own version.
  file(REMOVE ${package}/_core.${Python_SOABI}.so)
endif()
