#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "datasets/common/columns.h"

namespace headrace::detail {

/// A source that is held in memory. Only its first axis may vary.
template <typename T>
class HeldColumn final : public Column {
 public:
  explicit HeldColumn(SourceSpec spec) : Column(std::move(spec)) { values_.reserve(1); }

  /// The next example's elements.
  void add(std::span<const T> values) {
    values_.insert(values_.end(), values.begin(), values.end());
    starts_.push_back(values_.size());
  }

  Record fetch(std::size_t index, const Fetch& fetch) const override {
    const auto* first = reinterpret_cast<const std::byte*>(values_.data() + starts_[index]);
    if (spec().has_fixed_shape()) return ArrayRecord{first, spec().shape};
    const auto shape = fetch.scratch().template allocate<std::int64_t>(spec().shape.size());
    std::ranges::copy(spec().shape, shape.begin());
    shape[0] = static_cast<std::int64_t>(starts_[index + 1] - starts_[index]);
    for (const std::int64_t length : shape.subspan(1)) shape[0] /= length;
    return ArrayRecord{first, shape};
  }

  bool is_in_memory() const override { return true; }

 private:
  std::vector<T> values_;
  std::vector<std::size_t> starts_{0};
};

/// The source `caption`: the bytes of UTF-8 text.
inline std::shared_ptr<HeldColumn<char>> caption_column() {
  return std::make_shared<HeldColumn<char>>(SourceSpec{
      .name = "caption", .dtype = DType::uint8, .shape = {varying}, .kind = SourceKind::text});
}

}  // namespace headrace::detail
