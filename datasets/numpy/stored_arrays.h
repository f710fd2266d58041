#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

/// The bytes of a .npy file, which are to be one source.
struct StoredArray {
  std::string source{};
  /// Names it in errors.
  std::string place{};
  /// All of the bytes, if they are in memory. Otherwise they are `size` bytes of `file`.
  std::optional<Tensor> held{};
  std::shared_ptr<const ByteSource> file{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A `DataError`, if `bytes` more would not fit in memory; `reason` says why they are needed.
void expect_memory(std::string_view place, std::uint64_t bytes, std::string_view reason);

/// A data set with an example for each row. Rows are read as they are needed, where they can be.
Dataset open_stored_arrays(std::vector<StoredArray> arrays, const OpenOptions& options,
                           Account account);

}  // namespace headrace::detail
