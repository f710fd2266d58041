#include "datasets/fuel/rows.h"

#include <algorithm>

namespace headrace::detail::fuel {

Rows::Rows(std::vector<RowRange> ranges) {
  std::ranges::sort(ranges, {}, &RowRange::begin);
  std::vector<Run> runs;
  std::uint64_t covered = 0;
  for (const RowRange& range : ranges) {
    const std::uint64_t begin = std::max(range.begin, covered);
    if (range.end <= begin) continue;
    if (runs.empty() || begin > covered) runs.push_back({size_, begin});
    size_ += range.end - begin;
    covered = range.end;
  }
  runs.shrink_to_fit();
  runs_ = std::make_shared<const std::vector<Run>>(std::move(runs));
}

std::uint64_t Rows::operator[](std::size_t example) const {
  const Run& run = *(std::ranges::upper_bound(*runs_, example, {}, &Run::first_example) - 1);
  return run.first_row + (example - run.first_example);
}

}  // namespace headrace::detail::fuel
