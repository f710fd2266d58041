#include "src/codecs/jpeg/header.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <string_view>

#include "src/base/core/fail.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/jpeg/transcode.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

struct Segment {
  std::uint8_t marker = 0;
  Bytes whole;

  Bytes body() const { return whole.subspan(4); }
};

int read_u16(Bytes bytes, std::size_t offset) {
  return bytes[offset] << 8 | bytes[offset + 1];
}

bool is_frame(std::uint8_t code) {
  return (code & 0xF0) == 0xC0 && code != marker::huffman_tables && code != 0xC8 && code != 0xCC;
}

[[noreturn]] void fail_cut_off() {
  throw BadImage("the JPEG is cut off before its end marker");
}

/// Takes the next segment off `rest`. It passes over stray bytes, compressed data and restarts.
Segment next_segment(Bytes& rest) {
  while (true) {
    const void* found = rest.empty() ? nullptr : std::memchr(rest.data(), 0xFF, rest.size() - 1);
    if (found == nullptr) fail_cut_off();
    rest = rest.subspan(static_cast<const std::uint8_t*>(found) - rest.data());
    const std::uint8_t code = rest[1];
    if (code == marker::end_of_image) return {code, rest.first(2)};
    if (code < 0xC0 || code == 0xFF || (code & 0xF8) == marker::first_restart) {
      rest = rest.subspan(1);
      continue;
    }
    if (rest.size() < 4) fail_cut_off();
    const std::size_t length = 2 + std::max(2, read_u16(rest, 2));
    if (rest.size() < length) fail_cut_off();
    const Segment segment{code, rest.first(length)};
    rest = rest.subspan(length);
    return segment;
  }
}

/// Compressed data cannot hold the end marker's bytes, so a file that ends with them is whole.
void check_end_marker(Bytes scan) {
  if (scan.size() >= 2 && scan[scan.size() - 2] == 0xFF && scan.back() == marker::end_of_image) {
    return;
  }
  while (next_segment(scan).marker != marker::end_of_image) {
  }
}

/// Each scan is a pass over the whole picture, and may take only a few bytes of the file.
void check_scans(Bytes rest) {
  constexpr int most_scans = 500;
  int scans = 1;
  for (Segment segment; segment.marker != marker::end_of_image;) {
    segment = next_segment(rest);
    if (segment.marker == marker::start_of_scan && ++scans > most_scans) {
      fail<BadImage>("a JPEG may have up to {} scans, and it has more", most_scans);
    }
  }
}

bool starts_with(Bytes body, std::string_view name, std::size_t least_size) {
  return body.size() >= least_size && std::memcmp(body.data(), name.data(), name.size()) == 0;
}

class HeaderReader {
 public:
  JpegHeader read(Bytes file) {
    header_.file = file;
    // Frames of Motion JPEG have no tables of their own.
    std::copy_n(standard_huffman_tables().begin(), 2, huffman_slots_.begin());
    Bytes rest = file.subspan(2);
    for (Segment segment; segment.marker != marker::start_of_scan;) {
      const std::uint8_t* expected = rest.data();
      segment = next_segment(rest);
      require(segment.whole.data() == expected);  // libjpeg refuses some stray bytes.
      add(segment);
    }
    header_.scan = rest;
    if (is_ordinary_) {
      check_end_marker(rest);
    } else {
      check_scans(rest);
    }
    header_.format.orientation = orientation_.value_or(1);
    header_.is_common =
        header_.format.grid.is_common() && has_single_chroma_blocks_ && is_luma_and_chroma();
    header_.is_simple = header_.is_common && is_ordinary_;
    // A block of 64 pixels takes two codes at the least.
    if (header_.is_simple && header_.format.grid.image.area() / 256 > std::ssize(rest)) {
      throw BadImage("the JPEG has too little data for the size that it states");
    }
    return header_;
  }

 private:
  /// Anything odd is left for libjpeg to accept or refuse.
  bool require(bool ordinary) {
    is_ordinary_ &= ordinary;
    return ordinary;
  }

  void add(const Segment& segment) {
    if (segment.marker == marker::end_of_image) throw BadImage("the JPEG has no picture in it");
    if (is_frame(segment.marker)) return add_frame(segment);
    const Bytes body = segment.body();
    switch (segment.marker) {
      case marker::start_of_scan:
        return add_scan(body);
      case marker::huffman_tables:
        return add_huffman_tables(body);
      case marker::quantisation_tables:
        return add_quantisation_tables(body);
      case marker::restart_interval:
        if (require(body.size() == 2)) header_.restart_interval = read_u16(body, 0);
        return;
      case marker::exif:
        if (!orientation_ && starts_with(body, "Exif", 6))
          orientation_ = exif_orientation(body.subspan(6));
        return;
      case marker::jfif:
        has_jfif_ |= starts_with(body, {"JFIF\0", 5}, 14);
        return;
      case marker::adobe:
        if (starts_with(body, "Adobe", 12)) adobe_transform_ = body[11];
        return;
      default:
        require((segment.marker & 0xF0) == 0xE0 || segment.marker == marker::comment);
    }
  }

  void add_frame(const Segment& segment) {
    const Bytes body = segment.body();
    if (!components_.empty()) throw BadImage("the JPEG has two frame headers");
    if (body.size() < 6 || body.size() != 6 + 3U * body[5]) {
      throw BadImage("the JPEG's frame header is damaged");
    }
    if (body[0] != 8) fail<BadImage>("{}-bit JPEG is not supported", body[0]);
    require(segment.marker == marker::baseline_frame || segment.marker == marker::extended_frame);

    McuGrid& grid = header_.format.grid;
    grid.image = {read_u16(body, 1), read_u16(body, 3)};
    if (grid.image.area() == 0 || grid.image.area() > most_pixels) {
      fail<BadImage>("the JPEG is {}x{}; images may have from 1 to {} pixels", grid.image.height,
                     grid.image.width, most_pixels);
    }
    grid.components = body[5];
    if (grid.components != 1 && grid.components != 3 && grid.components != 4) {
      fail<BadImage>("JPEG with {} components is not supported", grid.components);
    }
    components_ = body.subspan(6);
    for (int component = 0; component < grid.components; ++component) add_sampling(component);
  }

  void add_sampling(int component) {
    McuGrid& grid = header_.format.grid;
    const std::uint8_t factors = components_[3 * component + 1];
    int across = factors >> 4;
    int down = factors & 15;
    if (std::min(across, down) < 1 || std::max(across, down) > 4) {
      throw BadImage("the JPEG's sampling factors are out of range");
    }
    if (grid.components == 1) across = down = 1;  // A lone component is never interleaved.
    if (component > 0 && across * down > 1) has_single_chroma_blocks_ = false;
    grid.mcu = {std::max(grid.mcu.height, 8 * down), std::max(grid.mcu.width, 8 * across)};
  }

  void add_huffman_tables(Bytes body) {
    while (!body.empty()) {
      if (!require(body.size() >= 17 && (body[0] & ~0x13) == 0)) return;
      const std::size_t symbols = std::accumulate(body.begin() + 1, body.begin() + 17, 0U);
      if (!require(symbols <= 256 && body.size() >= 17 + symbols)) return;
      HuffmanSpecification& slot = huffman_slots_[body[0] & 3];
      (body[0] < 0x10 ? slot.dc : slot.ac) = body.subspan(1, 16 + symbols);
      body = body.subspan(17 + symbols);
    }
  }

  void add_quantisation_tables(Bytes body) {
    while (!body.empty()) {
      const std::size_t bytes = body[0] < 0x10 ? 64 : 128;
      if (!require(body.size() > bytes && (body[0] & ~0x13) == 0)) return;
      quantisation_slots_[body[0] & 3] = body.subspan(1, bytes);
      body = body.subspan(1 + bytes);
    }
  }

  void add_scan(Bytes body) {
    if (components_.empty()) throw BadImage("the JPEG has no frame header");
    const int count = header_.format.grid.components;
    if (!require(count <= 3 && std::ssize(body) == 4 + 2 * count && body[0] == count)) return;
    for (int component = 0; component < count; ++component) {
      const std::uint8_t name = body[1 + 2 * component];
      const std::uint8_t slots = body[2 + 2 * component];
      HuffmanSpecification& tables = header_.tables[component];
      tables = {huffman_slots_[slots >> 4 & 3].dc, huffman_slots_[slots & 3].ac};
      require(name == components_[3 * component] && (slots & ~0x33) == 0);
      require(component == 0 || name > components_[3 * component - 3]);
      require(!tables.dc.empty() && !tables.ac.empty());
      take_quantisation(component);
    }
  }

  void take_quantisation(int component) {
    const std::uint8_t slot = components_[3 * component + 2];
    if (!require(slot < 4 && !quantisation_slots_[slot].empty())) return;
    const Bytes stored = quantisation_slots_[slot];
    std::array<std::uint16_t, 64>& table = header_.format.quantisation[component];
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i] = stored.size() == table.size() ? stored[i] : read_u16(stored, 2 * i);
    }
  }

  /// JPEG itself does not say what the components mean. These are libjpeg's guesses.
  bool is_luma_and_chroma() const {
    if (header_.format.grid.components == 1 || has_jfif_) return true;
    if (adobe_transform_) return *adobe_transform_ != 0;
    return components_[0] != 'R' || components_[3] != 'G' || components_[6] != 'B';
  }

  JpegHeader header_;
  /// From the frame header, three bytes each: name, sampling factors and quantisation slot.
  Bytes components_;
  std::array<HuffmanSpecification, 4> huffman_slots_{};
  std::array<Bytes, 4> quantisation_slots_{};
  std::optional<int> orientation_;
  std::optional<int> adobe_transform_;
  bool has_jfif_ = false;
  bool has_single_chroma_blocks_ = true;
  bool is_ordinary_ = true;
};

}  // namespace

bool is_jpeg(Bytes file) {
  return file.size() >= 2 && file[0] == 0xFF && file[1] == marker::start_of_image;
}

JpegHeader read_jpeg_header(Bytes file) {
  return HeaderReader().read(file);
}

}  // namespace headrace::detail
