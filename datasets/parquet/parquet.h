#pragma once

#include <filesystem>

#include "headrace/arrow.h"

namespace headrace::detail {

/// Whether it is a Parquet file, or a folder whose files are named as Hugging Face's shards are.
/// Pictures beside those only illustrate them.
bool is_plainly_parquet(const std::filesystem::path& path, const OpenOptions& options);

/// Whether a folder has Parquet files, at any depth.
bool holds_parquet(const std::filesystem::path& folder, const OpenOptions& options);

struct ParquetReading {
  /// Empty where nothing can decode Parquet, as in the command.
  const ParquetDecoder& decoder;
  const ArrowOptions& arrow;
};

/// Without a decoder, it throws a `DataError` that says how to pack the data from Python.
Dataset open_parquet(const std::filesystem::path& path, const OpenOptions& options,
                     const ParquetReading& reading);

}  // namespace headrace::detail
