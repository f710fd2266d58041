#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace headrace::detail::fuel {

/// The rows from `begin` up to, but without, `end`.
struct RowRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The rows of an array that are a data set's examples: ascending and each once, as Fuel has them.
/// Copies share their memory.
class Rows {
 public:
  /// The union of `ranges`.
  explicit Rows(std::vector<RowRange> ranges);

  std::size_t size() const { return size_; }

  /// One past the last row.
  std::uint64_t end() const { return size_ == 0 ? 0 : (*this)[size_ - 1] + 1; }

  std::uint64_t operator[](std::size_t example) const;

 private:
  struct Run {
    std::size_t first_example;
    std::uint64_t first_row;
  };

  std::shared_ptr<const std::vector<Run>> runs_;
  std::size_t size_ = 0;
};

}  // namespace headrace::detail::fuel
