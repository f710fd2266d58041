find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(headrace ${sources})
headrace_configure(headrace)
target_link_libraries(headrace PRIVATE
  headrace::train CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt)
target_compile_definitions(headrace PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")

# Nothing here is on a hot path, and CLI11 is slow to optimise.
target_compile_options(headrace PRIVATE $<IF:$<CONFIG:Debug>,-O0,-O1>)
