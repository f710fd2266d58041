#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace headrace::detail {

/// Cache lines that will soon be needed. A product asks for one with each of its terms, since a
/// burst of requests would stall its arithmetic.
class LinesToFetch {
 public:
  static constexpr std::size_t floats_in_line = 16;

  /// What it has no room for is left out.
  void add(const float* first, std::size_t count, std::size_t step = floats_in_line) {
    count = std::min(count, lines_.size() - end_);
    const float** lines = lines_.data() + end_;
    for (std::size_t each = 0; each < count; ++each) lines[each] = first + each * step;
    end_ += count;
  }

  std::span<const float* const> take(std::size_t most) {
    const std::span<const float* const> taken(lines_.data() + next_, std::min(most, end_ - next_));
    next_ += taken.size();
    return taken;
  }

 private:
  std::array<const float*, 2048> lines_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
};

}  // namespace headrace::detail
