#include "src/jpeg/scan.h"

#include <algorithm>
#include <cstring>

namespace headrace::detail {

std::optional<Scan> Scan::unstuff(const JpegHeader& header, Scratch& scratch) {
  const std::int64_t mcus = header.grid.count().area();
  Scan scan;
  scan.mcus_across_ = header.grid.count().width;
  scan.interval_ = header.restart_interval > 0 ? header.restart_interval : mcus;
  const std::size_t intervals = (mcus + scan.interval_ - 1) / scan.interval_;
  scan.interval_starts_ = scratch.allocate<std::uint64_t>(intervals + 1);
  scan.interval_starts_[0] = 0;
  const auto output = scratch.allocate<std::uint8_t>(header.scan.size() + ScanBits::padding);
  scan.data_ = output.data();

  Bytes rest = header.scan;
  std::size_t size = 0;
  for (std::size_t ended = 0; ended < intervals;) {
    const void* found = rest.empty() ? nullptr : std::memchr(rest.data(), 0xFF, rest.size() - 1);
    if (found == nullptr) return std::nullopt;
    const std::size_t plain = static_cast<const std::uint8_t*>(found) - rest.data();
    std::memcpy(&output[size], rest.data(), plain + 1);
    const std::uint8_t code = rest[plain + 1];
    size += code == 0 ? plain + 1 : plain;
    rest = rest.subspan(plain + 2);
    if (code == 0) continue;
    const bool last = ended + 1 == intervals;
    if (code != (last ? marker::end_of_image : marker::first_restart + ended % 8))
      return std::nullopt;
    scan.interval_starts_[++ended] = size;
  }
  std::memset(&output[size], 0, ScanBits::padding);
  return scan;
}

std::span<const ScanRun> Scan::find_runs(const Window& mcus, const ScanWalker& walker,
                                         Scratch& scratch) const {
  const std::int64_t most_in_a_row = mcus.columns.length() / interval_ + 2;
  const auto runs = scratch.allocate<ScanRun>(mcus.rows.length() * most_in_a_row);
  std::size_t count = 0;
  ScanCursor cursor;
  std::int64_t reached = 0;
  for (std::int64_t row = mcus.rows.begin; row < mcus.rows.end; ++row) {
    const std::int64_t row_end = row * mcus_across_ + mcus.columns.end;
    for (std::int64_t first = row_end - mcus.columns.length(); first < row_end; first = reached) {
      const std::int64_t interval = first / interval_;
      if (reached <= interval * interval_) {
        reached = interval * interval_;
        cursor = {.bit = 8 * interval_starts_[interval]};
      }
      const ScanBits bits{data_, 8 * interval_starts_[interval + 1]};
      if (!walker.skip_mcus(bits, cursor, first - reached)) return {};
      const ScanCursor begin = cursor;
      reached = std::min(row_end, (interval + 1) * interval_);
      if (!walker.skip_mcus(bits, cursor, reached - first)) return {};
      runs[count++] = {begin, cursor};
    }
  }
  return runs.first(count);
}

}  // namespace headrace::detail
