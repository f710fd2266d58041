#include <algorithm>
#include <array>
#include <bit>
#include <csetjmp>
#include <cstdio>
#include <new>

#include <png.h>
#include <zlib.h>

#include "src/base/core/fail.h"
#include "src/base/core/function_ref.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/common/parsing.h"
#include "src/image/bad_image.h"
#include "src/system/files/inflater.h"

namespace headrace::detail {
namespace {

/// libpng's state for reading one file from memory, kept from printing and aborting.
class PngReader {
 public:
  explicit PngReader(Bytes file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, leave, ignore)),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, read);
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// For libpng's getters, which cannot fail. Any other call needs `guard`.
  png_structp png() const { return png_; }
  png_infop info() const { return info_; }

  /// libpng leaves by `longjmp`, so `calls` must hold nothing that has a destructor.
  void guard(FunctionRef<void(png_structp, png_infop)> calls) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) == 0) return calls(png_, info_);
    fail<BadImage>("the PNG cannot be decoded: {}", message_.data());
  }

 private:
  static void leave(png_structp png, png_const_charp message) {
    auto& kept = static_cast<PngReader*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void ignore(png_structp /*png*/, png_const_charp /*message*/) {}

  static void read(png_structp png, png_bytep buffer, std::size_t count) {
    Bytes& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (rest.size() < count) png_error(png, "it is cut off");
    std::copy_n(rest.begin(), count, buffer);
    rest = rest.subspan(count);
  }

  Bytes rest_;
  std::array<char, 200> message_{};
  png_structp png_;
  png_infop info_;
};

/// Leaves the limits to `checked_size`, and passes over the chunks that change no pixel here. Some
/// of those are compressed, and could cost far more than the picture. It finds no orientation.
ImageHeader read_png_info(PngReader& reader, Bytes file) {
  ImageHeader header{.format = "PNG", .size = {}};
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::size_t row_bytes = 0;
  reader.guard([&](png_structp png, png_infop info) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, std::max<std::size_t>(file.size(), PNG_USER_CHUNK_MALLOC_MAX));
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png, info);
    height = png_get_image_height(png, info);
    width = png_get_image_width(png, info);
    row_bytes = png_get_rowbytes(png, info);
    header.channels = png_get_channels(png, info);
    header.bits = std::max<int>(png_get_bit_depth(png, info), 8);
  });
  header.size = checked_size("PNG", height, width);
  if (height * row_bytes / greatest_deflation > file.size()) fail_as_cut_off("PNG");
  return header;
}

/// The EXIF chunk may come after the pixels, where libpng would get only by decoding them. So this
/// steps from chunk to chunk, and takes the first that is whole.
int png_orientation(Bytes file) {
  constexpr std::size_t framing = 12;  // A chunk's length, name and checksum.
  Bytes rest = file.subspan(8);
  while (rest.size() >= framing && !has_at(rest, 4, "IEND")) {
    const std::size_t length = png_get_uint_32(rest.data());
    if (length > rest.size() - framing) break;
    const bool is_exif = has_at(rest, 4, "eXIfII") || has_at(rest, 4, "eXIfMM");
    if (is_exif && crc32_z(0, &rest[4], 4 + length) == png_get_uint_32(&rest[8 + length]))
      return exif_orientation(rest.subspan(8, length)).value_or(1);
    rest = rest.subspan(framing + length);
  }
  return 1;
}

Palette png_palette(png_structp png, png_infop info) {
  Palette palette = black_palette();
  png_colorp colors = nullptr;
  int count = 0;
  png_get_PLTE(png, info, &colors, &count);
  for (int i = 0; i < count; ++i)
    palette[i] = {colors[i].red, colors[i].green, colors[i].blue, 255};
  png_bytep alphas = nullptr;
  if (png_get_tRNS(png, info, &alphas, &count, nullptr) == 0) return palette;
  for (int i = 0; i < count; ++i) palette[i][3] = alphas[i];
  return palette;
}

StoredImage allocate_png(png_structp png, png_infop info, const ImageHeader& header,
                         Scratch& scratch) {
  if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE)
    return StoredImage::allocate_indices(header.size, png_palette(png, info), scratch);
  const DType dtype = header.bits == 8 ? DType::uint8 : DType::uint16;
  StoredImage image = StoredImage::allocate(header.size, header.channels, dtype, scratch);
  image.highest = (1U << png_get_bit_depth(png, info)) - 1;
  png_color_16p color = nullptr;
  if (png_get_tRNS(png, info, nullptr, nullptr, &color) == 0) return image;
  image.transparent = {header.channels == 1 ? color->gray : color->red, color->green, color->blue};
  for (std::uint16_t& sample : *image.transparent) sample &= image.highest;
  return image;
}

/// Asks for each sample as it is stored, in a byte or a uint16 of its own. Returns the passes over
/// the rows that the file takes.
int ask_for_samples(png_structp png, png_infop info) {
  png_set_packing(png);
  if (std::endian::native == std::endian::little) png_set_swap(png);
  png_set_check_for_invalid_index(png, 0);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  return passes;
}

}  // namespace

bool is_png(Bytes file) {
  return file.size() >= 8 && png_sig_cmp(file.data(), 0, 8) == 0;
}

ImageHeader read_png_header(Bytes file) {
  PngReader reader(file);
  ImageHeader header = read_png_info(reader, file);
  header.orientation = png_orientation(file);
  return header;
}

StoredImage decode_png(Bytes file, Scratch& scratch) {
  PngReader reader(file);
  const ImageHeader header = read_png_info(reader, file);
  const StoredImage image = allocate_png(reader.png(), reader.info(), header, scratch);
  reader.guard([&](png_structp png, png_infop info) {
    for (int pass = ask_for_samples(png, info); pass > 0; --pass) {
      for (int row = 0; row < header.size.height; ++row) png_read_row(png, image.row(row), nullptr);
    }
    png_read_end(png, info);
  });
  return image;
}

std::vector<std::uint8_t> encode_png(Bytes pixels, Size size) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = size.height;
  image.width = size.width;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::uint8_t> file(bytes);
  if (png_image_write_to_memory(&image, file.data(), &bytes, 0, pixels.data(), 0, nullptr) == 0) {
    fail<Error>("a PNG cannot be encoded: {}", image.message);
  }
  file.resize(bytes);
  return file;
}

}  // namespace headrace::detail
