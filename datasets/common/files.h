#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "headrace/datasets.h"
#include "headrace/literals.h"

namespace headrace::detail {

/// Up to `count` bytes from the start of a local file; none if it is no regular file.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);

std::shared_ptr<const Storage> storage_of(const OpenOptions& options);

/// Opens a file through the options' storage, which it keeps alive.
std::shared_ptr<const ByteSource> open_shared(const std::filesystem::path& path,
                                              const OpenOptions& options);

std::string read_text(const ByteSource& file, std::uint64_t offset, std::size_t count);

/// A `DataError` for `place`, if one example's `bytes` are over the limit of 1 GiB.
void expect_example_size(std::string_view place, std::uint64_t bytes);

/// Whether a name ends in `extension`, such as ".tar", in any letter case.
bool has_extension(std::string_view name, std::string_view extension);

}  // namespace headrace::detail
