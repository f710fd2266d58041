#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "headrace/tensor.h"

namespace headrace {

namespace detail {
struct Access;
struct BatchContents;
}  // namespace detail

/// A named array with a row for each example.
struct Source {
  std::string name{};
  std::variant<Tensor, RaggedTensor> data{};
};

/// Some examples, as named sources. A batch is yours to keep: copies are cheap, its memory is never
/// reused while a copy or one of its tensors lives, and it may outlive its loader.
class Batch {
 public:
  /// A batch of your own; the sources need distinct names and equal numbers of rows.
  explicit Batch(std::vector<Source> sources);

  /// The number of examples.
  std::size_t size() const;

  const std::vector<Source>& sources() const;
  bool contains(std::string_view name) const;

  /// A dense source; an unknown or a ragged one is a `UsageError`.
  const Tensor& operator[](std::string_view name) const;

  /// A ragged source; an unknown or a dense one is a `UsageError`.
  const RaggedTensor& ragged(std::string_view name) const;

  /// Each example's path within its data set, or its row number.
  std::vector<std::string> keys() const;

 private:
  friend struct detail::Access;
  explicit Batch(std::shared_ptr<const detail::BatchContents> impl);

  std::shared_ptr<const detail::BatchContents> impl_;
};

}  // namespace headrace
