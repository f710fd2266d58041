#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "headrace/atomic_file.h"
#include "headrace/tensor.h"

namespace headrace::detail {

/// What a safetensors file holds. All its text is UTF-8.
struct Safetensors {
  std::map<std::string, Tensor> tensors{};
  std::map<std::string, std::string> metadata{};
};

/// Leaves it to the caller to commit the file. Throws `IoError`.
void write_safetensors(const Safetensors& contents, AtomicFile& file);

/// Allocates no more than the file's size for tensors. Throws `IoError` or `DataError`.
Safetensors read_safetensors(const std::filesystem::path& path);

}  // namespace headrace::detail
