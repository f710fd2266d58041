#include "training/run/checkpoint/checksum.h"

#include <fmt/format.h>

#include "src/base/random/hash.h"

namespace headrace::detail {

std::string checksum_of(const Safetensors& file) {
  std::uint64_t hash = 0;
  const auto add = [&](const auto& items) {
    hash = hash_bytes(std::as_bytes(std::span(items)), hash);
  };
  for (const auto& [key, value] : file.metadata) {
    if (key == checksum_key || !key.starts_with("headrace.")) continue;
    add(key);
    add(value);
  }
  for (const auto& [name, tensor] : file.tensors) {
    add(name);
    add(to_string(tensor.dtype()));
    add(tensor.shape());
    add(tensor.bytes());
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace headrace::detail
