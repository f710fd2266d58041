#pragma once

#include <optional>
#include <string_view>

#include "datasets/arrow/plan.h"

namespace headrace::detail {

/// A file's bytes, or else its path.
struct StoredFile {
  std::string_view contents{};
  bool is_path = false;
};

/// The file in a cell of bytes, of a path, or of Hugging Face's pair of both. Nothing for a null.
std::optional<StoredFile> file_in(const ArrowCell& cell);

/// By a column's type and metadata, and for bytes and text by its first cells. Throws `BadCell`.
ArrowColumn::Role role_of(const ArrowBatch& sample, std::size_t column);

}  // namespace headrace::detail
