// Finds the lines. write_linear.cpp computes with them.

#include "src/image/linear_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "src/system/machine/floating_point.h"

namespace headrace::detail {
namespace {

using TableEntries = std::span<const float, 256>;

struct StraightLine {
  double slope;
  double start;
};

/// The middle one of the lines that take each of `inputs` to a value that rounds to its entry.
std::optional<StraightLine> line_through(TableEntries inputs, TableEntries entries) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::array<double, 256> floors{};
  std::array<double, 256> ceilings{};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    floors[i] = (double{entries[i]} + std::nextafter(entries[i], -infinity)) / 2;
    ceilings[i] = (double{entries[i]} + std::nextafter(entries[i], infinity)) / 2;
  }
  // The inputs rise or fall throughout, if they are a line's.
  const double direction = inputs.back() > inputs.front() ? 1 : -1;
  double least = -infinity;
  double most = infinity;
  for (std::size_t last = 1; last < entries.size() && least <= most; ++last) {
    for (std::size_t first = 0; first < last; ++first) {
      const double per_input = direction / (double{inputs[last]} - inputs[first]);
      least = std::max(least, (floors[last] - ceilings[first]) * per_input);
      most = std::min(most, (ceilings[last] - floors[first]) * per_input);
    }
  }
  const double slope = direction * (least + most) / 2;
  if (least > most || !std::isfinite(slope)) return std::nullopt;

  double lowest = -infinity;
  double highest = infinity;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    lowest = std::max(lowest, floors[i] - slope * inputs[i]);
    highest = std::min(highest, ceilings[i] - slope * inputs[i]);
  }
  return StraightLine{slope, (lowest + highest) / 2};
}

SplitLine split_line(StraightLine line) {
  const double largest = 255 * std::abs(line.slope) + std::abs(line.start);
  if (!std::isnormal(largest)) return {};
  const double unit = std::ldexp(1.0, std::ilogb(largest) - 22);
  const double slope = std::round(line.slope / unit) * unit;
  const double start = std::round(line.start / unit) * unit;
  return {static_cast<float>(slope), static_cast<float>(start),
          static_cast<float>(line.slope - slope), static_cast<float>(line.start - start)};
}

/// Only some processors fuse a multiplication with an addition, so it must hold either way.
bool gives(const LinearTable& table, TableEntries entries) {
  for (const bool fuses : {false, true}) {
    const auto multiply_add = [&](float left, float right, float term) {
      return fuses ? std::fma(left, right, term) : left * right + term;
    };
    for (std::size_t place = 0; place < entries.size(); ++place) {
      const auto byte = static_cast<float>(place);
      const auto& [line, earlier, gain] = table;
      float fine = multiply_add(byte, line.fine_slope, line.fine_start);
      if (gain != 0) {
        const float coarse = multiply_add(byte, earlier.slope, earlier.start);
        const float rounded = coarse + multiply_add(byte, earlier.fine_slope, earlier.fine_start);
        fine = multiply_add(rounded - coarse, gain, fine);
      }
      const float result = multiply_add(byte, line.slope, line.start) + fine;
      if (std::bit_cast<std::uint32_t>(result) != std::bit_cast<std::uint32_t>(entries[place])) {
        return false;
      }
    }
  }
  return true;
}

std::optional<SplitLine> as_one_line(TableEntries entries) {
  std::array<float, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0.0F);
  const std::optional<StraightLine> line = line_through(bytes, entries);
  if (!line) return std::nullopt;
  const SplitLine whole = split_line(*line);
  // A fine term would spoil an entry that is exactly zero.
  for (const SplitLine& candidate : {SplitLine{whole.slope, whole.start}, whole}) {
    if (gives({candidate}, entries)) return candidate;
  }
  return std::nullopt;
}

std::optional<LinearTable> as_two_lines(TableEntries inputs, TableEntries entries) {
  const std::optional<SplitLine> earlier = as_one_line(inputs);
  const std::optional<StraightLine> later = earlier ? line_through(inputs, entries) : std::nullopt;
  if (!earlier || !later) return std::nullopt;
  const StraightLine coarse{later->slope * earlier->slope,
                            later->slope * earlier->start + later->start};
  const LinearTable table{split_line(coarse), *earlier, static_cast<float>(later->slope)};
  return gives(table, entries) ? std::optional(table) : std::nullopt;
}

}  // namespace

std::vector<LinearTable> as_linear(const Tensor& table, const std::optional<Tensor>& earlier) {
  if (table.dtype() != DType::float32) return {};
  const DefaultFloatingPoint as_on_the_workers;
  const bool has_earlier = earlier && earlier->dtype() == DType::float32;
  std::vector<LinearTable> tables;
  for (std::size_t first = 0; first < table.size(); first += 256) {
    const TableEntries entries = table.values<float>().subspan(first).first<256>();
    std::optional<LinearTable> found;
    if (const std::optional<SplitLine> line = as_one_line(entries)) {
      found = LinearTable{*line};
    } else if (has_earlier) {
      found = as_two_lines(earlier->values<float>().subspan(first).first<256>(), entries);
    }
    if (!found) return {};
    tables.push_back(*found);
  }
  return tables;
}

}  // namespace headrace::detail
