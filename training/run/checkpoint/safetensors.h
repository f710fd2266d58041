#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "headrace/tensor.h"

namespace headrace::detail {

/// What a safetensors file holds. All its text is UTF-8.
struct Safetensors {
  std::map<std::string, Tensor> tensors{};
  std::map<std::string, std::string> metadata{};
};

/// Atomically. Throws `IoError`.
void write_safetensors(const Safetensors& contents, const std::filesystem::path& path);

/// Allocates no more than the file's size for tensors. Throws `IoError` or `DataError`.
Safetensors read_safetensors(const std::filesystem::path& path);

}  // namespace headrace::detail
