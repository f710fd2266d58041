#pragma once

// Text is read from its start to its end, and a request to storage may take a tenth of a second. A
// local file is given as it is, since the kernel reads it ahead and keeps it.

#include <filesystem>
#include <memory>

#include "headrace/datasets.h"

namespace headrace::detail {

/// For one thread that goes through a file once, or looks only at its start. Past that start, large
/// pieces are requested ahead, many at once.
std::shared_ptr<const ByteSource> open_for_one_pass(const std::filesystem::path& path,
                                                    const OpenOptions& options);

/// Downloads all of a file now, into memory or past the table's `memory_limit` a temporary file.
std::shared_ptr<const ByteSource> open_for_several_passes(const std::filesystem::path& path,
                                                          const OpenOptions& options);

}  // namespace headrace::detail
