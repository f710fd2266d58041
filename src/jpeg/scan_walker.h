#pragma once

#include <array>
#include <cstdint>

#include "src/jpeg/header.h"
#include "src/jpeg/huffman.h"

namespace headrace::detail {

/// Compressed data as plain bits, without JPEG's stuffed zeros and markers.
struct ScanBits {
  /// The readable bytes that must follow the data: more than one MCU can take.
  static constexpr std::size_t padding = 2560;

  const std::uint8_t* data = nullptr;
  std::uint64_t count = 0;
};

/// All that decoding needs in order to start at an MCU.
struct ScanCursor {
  std::uint64_t bit = 0;
  /// Each component's last DC term, which the next is coded as a difference from.
  std::array<int, most_components> dc{};
};

/// Moves through a simple JPEG's scan without making coefficients, several symbols at a time, which
/// is some four times as fast as libjpeg's skipping. It keeps its tables from file to file.
class ScanWalker {
 public:
  /// False if one of the header's Huffman tables is invalid.
  bool prepare(const JpegHeader& header);

  /// Passes `count` MCUs; false if the data is damaged or ends first.
  bool skip_mcus(ScanBits bits, ScanCursor& cursor, std::int64_t count) const;

  /// Reads the DC difference that starts a block. These two are for data that `skip_mcus` passed.
  int read_dc(ScanBits bits, std::uint64_t& bit, int component) const;

  /// Passes the rest of a block.
  void skip_ac(ScanBits bits, std::uint64_t& bit, int component) const;

  const HuffmanTable& dc_table(int component) const { return dc_[slot_[component]]; }
  const HuffmanTable& ac_table(int component) const { return ac_[slot_[component]]; }

  /// The first component whose tables `component` shares.
  int slot(int component) const { return slot_[component]; }

 private:
  McuGrid grid_;
  std::array<int, most_components> slot_{};
  std::array<HuffmanTable, most_components> dc_;
  std::array<HuffmanTable, most_components> ac_;
};

}  // namespace headrace::detail
