#include "src/jpeg/header.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

#include "src/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/exif.h"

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

class HeaderReader {
 public:
  JpegHeader read(Bytes file) {
    header_.file = file;
    header_.is_simple = true;
    Bytes rest = file.subspan(2);
    while (header_.scan_segment.empty()) {
      const std::uint8_t* expected = rest.data();
      const Segment segment = next_segment(rest);
      require(segment.whole.data() == expected);
      add(segment);
    }
    header_.scan = rest;
    check_end_marker(rest);
    return header_;
  }

 private:
  /// Anything odd is left for libjpeg to accept or refuse.
  bool require(bool ordinary) {
    header_.is_simple &= ordinary;
    return ordinary;
  }

  void add(const Segment& segment) {
    if (is_frame(segment.marker)) return add_frame(segment);
    switch (segment.marker) {
      case marker::end_of_image:
        throw BadImage("the JPEG ends without any picture in it");
      case marker::start_of_scan:
        return add_scan(segment);
      case marker::huffman_tables:
        return add_huffman_tables(segment.body());
      case marker::restart_interval:
        if (require(segment.body().size() == 2))
          header_.restart_interval = read_u16(segment.body(), 0);
        return;
      case marker::exif:
        if (!orientation_) orientation_ = exif_orientation(segment.body());
        header_.orientation = orientation_.value_or(1);
        return;
      case marker::quantisation_tables:
      case marker::jfif:
      case marker::adobe:
        if (!require(colour_count_ < header_.colour_segments.size())) return;
        header_.colour_segments[colour_count_++] = segment.whole;
        return;
      default:
        require((segment.marker & 0xF0) == 0xE0 || segment.marker == marker::comment);
    }
  }

  void add_frame(const Segment& segment) {
    const Bytes body = segment.body();
    if (!header_.frame_segment.empty()) throw BadImage("the JPEG has two frame headers");
    if (body.size() < 6 || body.size() != 6 + 3U * body[5]) {
      throw BadImage("the JPEG's frame header is damaged");
    }
    if (body[0] != 8) fail<BadImage>("{}-bit JPEG is not supported", body[0]);
    header_.frame_segment = segment.whole;
    require(segment.marker == marker::baseline_frame || segment.marker == marker::extended_frame);

    McuGrid& grid = header_.grid;
    grid.image = {read_u16(body, 1), read_u16(body, 3)};
    if (grid.image.area() == 0 || grid.image.area() > most_pixels) {
      fail<BadImage>("the JPEG is {}x{}; images may have from 1 to {} pixels", grid.image.height,
                     grid.image.width, most_pixels);
    }
    grid.components = body[5];
    if (grid.components != 1 && grid.components != 3 && grid.components != 4) {
      fail<BadImage>("JPEG with {} components is not supported", grid.components);
    }
    for (int component = 0; component < grid.components; ++component) {
      add_sampling(component, body[7 + 3 * component]);
    }
    require(std::reduce(grid.blocks.begin(), grid.blocks.end()) <= 10);
    require(std::max(grid.image.height, grid.image.width) <= 65500);  // libjpeg's limit
  }

  void add_sampling(int component, std::uint8_t factors) {
    McuGrid& grid = header_.grid;
    int across = factors >> 4;
    int down = factors & 15;
    if (std::min(across, down) < 1 || std::max(across, down) > 4) {
      throw BadImage("the JPEG's sampling factors are out of range");
    }
    if (grid.components == 1) across = down = 1;  // A lone component is never interleaved.
    grid.blocks[component] = across * down;
    grid.mcu = {std::max(grid.mcu.height, 8 * down), std::max(grid.mcu.width, 8 * across)};
  }

  void add_huffman_tables(Bytes body) {
    while (!body.empty()) {
      if (!require(body.size() >= 17 && (body[0] & ~0x13) == 0)) return;
      const std::size_t symbols = std::accumulate(body.begin() + 1, body.begin() + 17, 0U);
      if (!require(symbols <= 256 && body.size() >= 17 + symbols)) return;
      JpegHeader::Tables& slot = slots_[body[0] & 3];
      (body[0] < 0x10 ? slot.dc : slot.ac) = body.subspan(1, 16 + symbols);
      body = body.subspan(17 + symbols);
    }
  }

  void add_scan(const Segment& segment) {
    if (header_.frame_segment.empty()) throw BadImage("the JPEG has no frame header");
    header_.scan_segment = segment.whole;
    const Bytes body = segment.body();
    const int components = header_.grid.components;
    if (!require(std::ssize(body) == 4 + 2 * components && body[0] == components)) return;
    for (int component = 0; component < components; ++component) {
      const std::uint8_t name = body[1 + 2 * component];
      const std::uint8_t slots = body[2 + 2 * component];
      JpegHeader::Tables& tables = header_.tables[component];
      tables = {slots_[slots >> 4 & 3].dc, slots_[slots & 3].ac};
      require(name == header_.frame_segment[10 + 3 * component] && (slots & ~0x33) == 0);
      require(!tables.dc.empty() && !tables.ac.empty());
    }
  }

  JpegHeader header_;
  std::array<JpegHeader::Tables, 4> slots_{};
  std::size_t colour_count_ = 0;
  std::optional<int> orientation_;
};

Range mcus_along(Range pixels, int mcu, int image) {
  // Subsampled chroma is interpolated from its neighbours, which are at most a pixel away.
  const int margin = mcu > 8 ? 1 : 0;
  const int first = std::max(pixels.begin - margin, 0) / mcu;
  const int last = (std::min(pixels.end + margin, image) - 1) / mcu;
  // libjpeg does not interpolate chroma that is only a sample or two wide, so never cut a sliver.
  const bool sliver = first > 0 && margin > 0 && image - first * mcu <= mcu / 4;
  return {sliver ? first - 1 : first, last + 1};
}

}  // namespace

Window McuGrid::mcus_for(const Window& pixels) const {
  return {mcus_along(pixels.rows, mcu.height, image.height),
          mcus_along(pixels.columns, mcu.width, image.width)};
}

Window McuGrid::pixels_of(const Window& mcus) const {
  return {{mcus.rows.begin * mcu.height, std::min(mcus.rows.end * mcu.height, image.height)},
          {mcus.columns.begin * mcu.width, std::min(mcus.columns.end * mcu.width, image.width)}};
}

bool is_jpeg(Bytes file) {
  return file.size() >= 2 && file[0] == 0xFF && file[1] == marker::start_of_image;
}

JpegHeader read_jpeg_header(Bytes file) {
  return HeaderReader().read(file);
}

}  // namespace headrace::detail
