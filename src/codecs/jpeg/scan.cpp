#include "src/codecs/jpeg/scan.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>

#include "src/codecs/jpeg/damage.h"

namespace headrace::detail {
namespace {

/// Entry points this far apart take 2% of the data's size, and a row of a photograph's MCUs has a
/// few.
constexpr std::uint64_t bytes_per_entry_point = 512;

/// Flat color ends the data with a byte or two of zeros, but not with this many.
constexpr std::size_t zeros_of_wiped_data = 8;

constexpr std::size_t most_stray_bytes = 16;

/// Whether ones follow the cursor to the end of its byte, as they do after an encoder's last code.
bool is_byte_filled(const ScanCursor& cursor) {
  const unsigned ones = (1U << (-cursor.bit % 8)) - 1;
  return (cursor.data[cursor.bit / 8] & ones) == ones;
}

/// A DC term is 8 times its block's mean, from -128 to 127. Encoders may be a step or two off, and
/// may overshoot to hide ringing, for which 16 levels are allowed.
int highest_dc(std::uint16_t step) {
  return 8 * (128 + 16) / std::max<int>(step, 1) + 2;
}

}  // namespace

std::optional<Scan> Scan::unstuff(const JpegHeader& header, Scratch& scratch) {
  const std::int64_t mcus = header.format.grid.count().area();
  Scan scan;
  scan.mcus_ = scan.spacing_ = mcus;
  for (std::size_t component = 0; component < scan.highest_dc_.size(); ++component) {
    scan.highest_dc_[component] = highest_dc(header.format.quantisation[component][0]);
  }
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
    // Any number of 0xFF may stand before a marker.
    rest = rest.subspan(code == 0xFF ? plain + 1 : plain + 2);
    if (code == 0 || code == 0xFF) continue;
    const bool last = ended + 1 == intervals;
    if (code != (last ? marker::end_of_image : marker::first_restart + ended % 8))
      return std::nullopt;
    scan.interval_starts_[++ended] = size;
  }
  std::memset(&output[size], 0, scan_padding);
  scan.start_interval(0);
  return scan;
}

void Scan::start_interval(std::int64_t interval) {
  cursor_ = {data_, 8 * interval_starts_[interval], 8 * interval_starts_[interval + 1]};
  reached_ = interval * interval_;
  interval_end_ = std::min(reached_ + interval_, mcus_);
}

void Scan::set_spacing(std::size_t points) {
  const auto parts = static_cast<std::int64_t>(points + 1);
  spacing_ = (mcus_ + parts - 1) / parts;
}

std::span<const EntryPoint> Scan::note_entry_points(std::size_t most, Scratch& scratch) {
  const std::uint64_t bytes = interval_starts_.back();
  if (8 * bytes > std::numeric_limits<std::uint32_t>::max()) return {};
  set_spacing(std::min<std::uint64_t>(most, bytes / bytes_per_entry_point));
  // Rounding may have left fewer, and their number gives the same spacing again.
  noted_ = scratch.allocate<EntryPoint>((mcus_ - 1) / spacing_);
  return noted_;
}

void Scan::use_entry_points(std::span<const EntryPoint> points) {
  set_spacing(points.size());
  known_ = points;
  is_checked_ = true;
}

void Scan::jump_towards(std::int64_t mcu) {
  if (mcu >= interval_end_) start_interval(mcu / interval_);
  const std::int64_t passed = mcu / spacing_;
  if (passed * spacing_ <= reached_) return;
  const EntryPoint& point = known_[passed - 1];
  reached_ = passed * spacing_;
  cursor_.bit = point.bit;
  cursor_.dc = {point.luma, point.blue, point.red};
}

template <typename Pass>
bool Scan::walk_to(const EntropyDecoder& decoder, std::int64_t end, const Pass& pass) {
  while (reached_ < end) {
    std::int64_t stop = std::min(end, interval_end_);
    if (!noted_.empty()) stop = std::min(stop, (reached_ / spacing_ + 1) * spacing_);
    const bool has_passed = pass(stop - reached_);
    reached_ = stop;
    if (!arrive(decoder, has_passed)) return false;
  }
  return true;
}

bool Scan::arrive(const EntropyDecoder& decoder, bool has_passed) {
  if (!has_passed) {
    const bool is_short = cursor_.bit + 16 > cursor_.end_bit;
    damage_ = is_short ? "its data ends before its picture does" : "its data has an invalid code";
  } else if (cursor_.has_overrun) {
    damage_ = "a block has more than 64 coefficients";
  } else if (!std::ranges::equal(cursor_.peak_dc, highest_dc_, std::less_equal())) {
    damage_ = "its colors drift out of range";
  } else if (reached_ == interval_end_) {
    if (!has_only_padding_left(decoder)) damage_ = "its picture ends before its data does";
    if (reached_ < mcus_) start_interval(reached_ / interval_);
  }
  if (!noted_.empty() && reached_ % spacing_ == 0 && reached_ < mcus_) {
    const auto [luma, blue, red] = cursor_.dc;
    noted_[reached_ / spacing_ - 1] = {static_cast<std::uint32_t>(cursor_.bit), luma, blue, red};
  }
  return damage_.empty();
}

bool Scan::has_only_padding_left(const EntropyDecoder& decoder) const {
  const std::size_t extra = (cursor_.end_bit - cursor_.bit) / 8;
  if (is_padding({data_, cursor_.end_bit / 8}, extra, zeros_of_wiped_data)) return true;
  // Cameras also leave a few arbitrary bytes before the end marker. What damage leaves differs:
  // decoding falls back into step, so the rest is whole MCUs, and no ones fill the byte before it.
  if (reached_ < mcus_ || extra > most_stray_bytes || !is_byte_filled(cursor_)) return false;
  for (ScanCursor rest = cursor_; decoder.skip(rest, 1);) {
    if (rest.end_bit - rest.bit < 8) return false;
  }
  return true;
}

bool Scan::skip_to(const EntropyDecoder& decoder, std::int64_t mcu) {
  if (is_checked_) jump_towards(mcu);
  return walk_to(decoder, mcu, [&](std::int64_t count) { return decoder.skip(cursor_, count); });
}

McuRun Scan::lend(const EntropyDecoder& decoder, std::int64_t mcu, int count) {
  if (!skip_to(decoder, mcu)) return {};
  reached_ = std::min(mcu + count, interval_end_);
  return {&cursor_, static_cast<int>(reached_ - mcu)};
}

bool Scan::read(const EntropyDecoder& decoder, int row, Range columns,
                const CoefficientRows& coefficients) {
  const std::int64_t first = std::int64_t{row} * decoder.grid.count().width + columns.begin;
  const auto decode = [&](std::int64_t count) {
    const Range run{static_cast<int>(reached_ - first), static_cast<int>(reached_ - first + count)};
    return decoder.decode(cursor_, run, coefficients);
  };
  return skip_to(decoder, first) && walk_to(decoder, first + columns.length(), decode);
}

}  // namespace headrace::detail
