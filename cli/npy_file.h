#pragma once

#include "headrace/tensor.h"
#include "output_file.h"

namespace headrace::cli {

/// A NumPy file whose shape is given after its elements.
class NpyFile {
 public:
  /// `most_axes` sets the room kept for the header.
  NpyFile(const std::filesystem::path& path, DType dtype, std::size_t most_axes);

  void append(const Tensor& values) { file_.write(values.bytes()); }
  void close(const Shape& shape);
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
  DType dtype_;
  std::size_t header_bytes_;
};

}  // namespace headrace::cli
