#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace::detail::gpu {

/// The installations that this process may belong to, the nearest first: that of this code, of the
/// program, of the active environment, of each folder on the path, and of CUDA's toolkit.
std::vector<std::filesystem::path> installation_prefixes();

/// The copies of cuBLAS that pip, conda or the toolkit has put under those, in their order.
std::vector<std::string> find_cublas_files(const std::vector<std::filesystem::path>& prefixes);

}  // namespace headrace::detail::gpu
