#include "tests/src/codecs/image_writers.h"

#include <span>

#include <fmt/format.h>
#include <webp/encode.h>
#include <zlib.h>

namespace headrace::testing {
namespace {

std::string low_first(std::uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> 8 * i);
  return text;
}

std::string high_first(std::uint64_t value, int bytes) {
  const std::string text = low_first(value, bytes);
  return {text.rbegin(), text.rend()};
}

std::span<const std::uint32_t> row_values(const Samples& samples, int row) {
  const std::size_t length = samples.width * samples.channels;
  return std::span(samples.values).subspan(row * length, length);
}

/// Samples of less than a byte fill it from the high bits down.
std::string packed_row(const Samples& samples, int row, decltype(&low_first) order = high_first) {
  std::string line;
  int used = 0;
  for (const std::uint32_t value : row_values(samples, row)) {
    if (samples.bits >= 8) {
      line += order(value, samples.bits / 8);
      continue;
    }
    if (used % 8 == 0) line += '\0';
    line.back() = static_cast<char>(line.back() | value << (8 - samples.bits - used % 8));
    used += samples.bits;
  }
  return line;
}

std::string bmp_row(const Samples& samples, int row, int pixel_bits) {
  if (samples.channels == 1) return packed_row(samples, row);
  std::string line;
  for (auto rest = row_values(samples, row); !rest.empty(); rest = rest.subspan(samples.channels)) {
    std::uint32_t pixel = 0;
    for (int i = 0; i < samples.channels; ++i) pixel |= rest[i] << i * samples.bits;
    line += pixel_bits == 24 ? high_first(pixel, 3) : low_first(pixel, 4);
  }
  return line;
}

}  // namespace

std::string png_chunk(std::string_view name, std::string_view body) {
  const std::string named = std::string(name).append(body);
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(named.data()), named.size());
  return high_first(body.size(), 4) + named + high_first(checksum, 4);
}

std::string png_file(const Samples& samples, const std::string& before, const std::string& after) {
  const int color_type = (before.find("PLTE") == std::string::npos ? 0 : 3) |
                         (samples.channels >= 3 ? 2 : 0) | (samples.channels % 2 == 0 ? 4 : 0);
  const std::string header = high_first(samples.width, 4) + high_first(samples.height(), 4) +
                             low_first(samples.bits | color_type << 8, 5);
  std::string rows;
  for (int row = 0; row < samples.height(); ++row) rows += '\0' + packed_row(samples, row);
  uLongf size = compressBound(rows.size());
  std::string data(size, '\0');
  compress(reinterpret_cast<Bytef*>(data.data()), &size,
           reinterpret_cast<const Bytef*>(rows.data()), rows.size());
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", header) + before +
         png_chunk("IDAT", data.substr(0, size)) + after + png_chunk("IEND", "");
}

std::string bmp_file(const Samples& samples, std::string_view palette) {
  const bool has_masks = samples.channels == 4 || samples.bits > 8;
  const int pixel_bits = has_masks ? 32 : samples.channels * samples.bits;
  std::string header = low_first(has_masks ? 56 : 40, 4) + low_first(samples.width, 4) +
                       low_first(samples.height(), 4) + low_first(1, 2) + low_first(pixel_bits, 2) +
                       low_first(has_masks ? 3 : 0, 4) + std::string(20, '\0');
  for (int i = 0; has_masks && i < 4; ++i)
    header +=
        low_first(i < samples.channels ? ((1U << samples.bits) - 1) << i * samples.bits : 0, 4);
  for (std::size_t i = 0; i < palette.size(); i += 3)
    header += {palette[i + 2], palette[i + 1], palette[i], '\0'};
  std::string file = "BM" + low_first(0, 8) + low_first(14 + header.size(), 4) + header;
  for (int row = samples.height() - 1; row >= 0; --row) {
    const std::string line = bmp_row(samples, row, pixel_bits);
    file += line + std::string(-line.size() % 4, '\0');
  }
  return file;
}

std::string gif_file(const Samples& samples, std::string_view palette, int transparent) {
  const std::string size = low_first(samples.width, 2) + low_first(samples.height(), 2);
  std::string file = "GIF89a" + size + low_first(0x86, 3) + std::string(palette);
  if (transparent >= 0) file += "!\xF9\x04" + low_first(1, 3) + low_first(transparent, 2);
  file += ',' + low_first(0, 4) + size + '\0' + '\7';
  // A code that clears the table comes before each pixel, so that all codes stay a byte long.
  for (const std::uint32_t index : samples.values) file += "\x02\x80" + low_first(index, 1);
  return file + "\x01\x81" + '\0' + ';';
}

std::string tiff_file(const Samples& samples, std::map<int, std::vector<std::uint32_t>> tags) {
  std::string data;
  for (int row = 0; row < samples.height(); ++row) data += packed_row(samples, row, low_first);
  const auto set = [&](int tag, std::uint32_t value) { tags[tag] = {value}; };
  set(256, samples.width);
  set(257, samples.height());
  set(258, samples.bits);
  set(273, 8);
  set(277, samples.channels);
  set(279, data.size());
  std::string directory = low_first(tags.size(), 2);
  for (const auto& [tag, values] : tags) {
    directory += low_first(tag, 2) + low_first(4, 2) + low_first(values.size(), 4);
    directory += low_first(values.size() == 1 ? values[0] : 8 + data.size(), 4);
    for (const std::uint32_t value : values) data += low_first(value, 4);
  }
  return "II" + low_first(42, 2) + low_first(8 + data.size(), 4) + data + directory +
         low_first(0, 4);
}

std::string pnm_file(const Samples& samples, int highest) {
  std::string file = fmt::format("P{} {} {} {}\n", samples.channels == 1 ? 5 : 6, samples.width,
                                 samples.height(), highest);
  for (const std::uint32_t value : samples.values) file += high_first(value, highest > 255 ? 2 : 1);
  return file;
}

std::string webp_file(const Samples& samples) {
  const std::vector<std::uint8_t> pixels(samples.values.begin(), samples.values.end());
  const auto encode = samples.channels == 4 ? WebPEncodeLosslessRGBA : WebPEncodeLosslessRGB;
  std::uint8_t* bytes = nullptr;
  const std::size_t size = encode(pixels.data(), samples.width, samples.height(),
                                  samples.width * samples.channels, &bytes);
  std::string file(bytes, bytes + size);
  WebPFree(bytes);
  return file;
}

}  // namespace headrace::testing
