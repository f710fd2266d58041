#pragma once

#include "headrace/atomic_file.h"
#include "headrace/tensor.h"

namespace headrace::cli {

/// A NumPy file whose shape is given after its elements.
class NpyFile {
 public:
  /// `most_axes` sets the room kept for the header.
  NpyFile(const std::filesystem::path& path, DType dtype, std::size_t most_axes);

  void append(const Tensor& values);

  /// Leaves `file` ready to commit.
  void finish(const Shape& shape);
  AtomicFile& file() { return file_; }

  /// Whether a file is one of these. NumPy ends its headers in another way.
  static bool has_written(const std::filesystem::path& path);

 private:
  AtomicFile file_;
  DType dtype_;
  std::size_t header_bytes_;
};

}  // namespace headrace::cli
