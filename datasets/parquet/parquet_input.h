#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "datasets/arrow/input.h"

namespace headrace::detail {

/// Parquet files, which are decoded anew for each pass, a batch at a time. Their columns are those
/// of the first that has rows. The decoder must outlive the result.
std::unique_ptr<const ArrowInput> parquet_input(std::string name,
                                                std::vector<std::filesystem::path> files,
                                                const ParquetDecoder& decoder,
                                                const OpenOptions& options);

}  // namespace headrace::detail
