#include "src/codecs/jpeg/scan.h"

#include <algorithm>
#include <cstring>

namespace headrace::detail {

std::optional<Scan> Scan::unstuff(const JpegHeader& header, Scratch& scratch) {
  const std::int64_t mcus = header.format.grid.count().area();
  Scan scan;
  scan.interval_ = header.restart_interval > 0 ? header.restart_interval : mcus;
  const std::size_t intervals = (mcus + scan.interval_ - 1) / scan.interval_;
  scan.interval_starts_ = scratch.allocate<std::uint64_t>(intervals + 1);
  scan.interval_starts_[0] = 0;
  const auto output = scratch.allocate<std::uint8_t>(header.scan.size() + scan_padding);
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
  std::memset(&output[size], 0, scan_padding);
  return scan;
}

ScanCursor Scan::start_of(std::int64_t interval) const {
  return {data_, 8 * interval_starts_[interval], 8 * interval_starts_[interval + 1]};
}

bool Scan::read(const EntropyDecoder& decoder, int row, Range columns,
                const CoefficientRows& coefficients) {
  const std::int64_t origin = std::int64_t{row} * decoder.grid.count().width + columns.begin;
  for (int done = 0; done < columns.length();) {
    const std::int64_t first = origin + done;
    const std::int64_t interval = first / interval_;
    if (reached_ <= interval * interval_) {
      reached_ = interval * interval_;
      cursor_ = start_of(interval);
    }
    if (!decoder.skip(cursor_, first - reached_)) return false;
    reached_ = std::min(origin + columns.length(), (interval + 1) * interval_);
    const Range part{done, static_cast<int>(reached_ - origin)};
    if (!decoder.decode(cursor_, part, coefficients)) return false;
    done = part.end;
  }
  return true;
}

}  // namespace headrace::detail
