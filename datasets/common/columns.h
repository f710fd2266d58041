#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datasets/common/labels.h"
#include "headrace/dataset.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// One source of every example: `Reader`'s part for that source.
class Column {
 public:
  explicit Column(SourceSpec spec) : spec_(std::move(spec)) {}
  virtual ~Column() = default;

  const SourceSpec& spec() const { return spec_; }

  virtual Record fetch(std::size_t index, const Fetch& fetch) const = 0;
  virtual bool is_in_memory() const { return false; }

  /// Where the bytes that `fetch` reads lie, if their file stays open.
  virtual std::optional<Extent> extent(std::size_t /*index*/) const { return std::nullopt; }

 private:
  SourceSpec spec_;
};

/// An image file's pixels, under `name`.
inline SourceSpec image_spec(std::string name) {
  return {std::move(name), DType::uint8, {3, varying, varying}};
}

/// A data set that is put together from columns.
struct Columns {
  using Name = std::function<std::string(std::size_t index)>;

  std::size_t rows = 0;
  /// An example's place in errors, and its key. Without `key`, that is its row number.
  Name origin{};
  Name key{};
  std::vector<std::shared_ptr<const Column>> sources{};
  /// The last source, `targets`.
  std::optional<Labels> labels{};
  Account account{};
  /// Without `labels`: those of a `targets` that is among the sources.
  std::vector<std::string> classes{};
};

Dataset make_dataset(Columns columns);

}  // namespace headrace::detail
