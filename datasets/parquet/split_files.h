#pragma once

#include <filesystem>
#include <vector>

#include "headrace/account.h"
#include "headrace/datasets.h"

namespace headrace::detail {

struct ParquetSplit {
  std::vector<std::filesystem::path> files{};
  /// The training split's files, if another split was asked for.
  std::vector<std::filesystem::path> training{};
  Account account{};
};

/// The files of the split that the options ask for, in a folder or as a file of their own. Throws
/// `DataError` where the folder has several readings.
ParquetSplit find_parquet_split(const std::filesystem::path& path, const OpenOptions& options);

}  // namespace headrace::detail
