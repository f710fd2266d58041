#pragma once

#include <memory>
#include <string>

#include "datasets/fuel/array.h"
#include "src/stream/reader.h"

namespace headrace::detail::fuel {

/// The examples of one source. Any threads may call it at once. Throws `BadFile`.
class SourceReader {
 public:
  virtual ~SourceReader() = default;

  const SourceSpec& spec() const { return spec_; }

  virtual Record fetch(std::size_t example, const Fetch& fetch) const = 0;
  virtual bool is_in_memory() const { return false; }

  /// Whether `fetch` may ask libhdf5.
  virtual bool needs_library() const { return false; }

 protected:
  SourceSpec spec_;
};

/// What a `SourceReader` is made from.
struct StoredSource {
  std::string name;
  Array array;
  Rows rows;
  /// Nothing if libhdf5 has to read it.
  std::optional<Layout> layout;
  /// It outlives the reader.
  const ByteSource& file;
};

/// Examples in memory, a row of `values` each.
std::unique_ptr<SourceReader> hold_source(std::string name, Tensor values);

/// Examples of one shape.
std::unique_ptr<SourceReader> open_fixed_source(StoredSource source);

/// Examples of variable length: arrays, or image files.
std::unique_ptr<SourceReader> open_varying_source(StoredSource source);

}  // namespace headrace::detail::fuel
