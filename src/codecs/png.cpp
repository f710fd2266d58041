#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <new>

#include <png.h>

#include "src/base/core/fail.h"
#include "src/base/core/function_ref.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/common/raster.h"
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
/// of those are compressed, and could cost far more than the picture.
void read_png_header(png_structp png, png_infop info, std::size_t file_bytes) {
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_chunk_malloc_max(png, std::max<std::size_t>(file_bytes, PNG_USER_CHUNK_MALLOC_MAX));
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                              reinterpret_cast<png_const_bytep>("eXIf"), 1);
  png_read_info(png, info);
}

/// Returns the passes over the rows that the file takes.
int ask_for_rgb(png_structp png, png_infop info) {
  png_set_expand(png);
  png_set_strip_16(png);
  png_set_strip_alpha(png);
  png_set_gray_to_rgb(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  return passes;
}

}  // namespace

bool is_png(Bytes file) {
  return file.size() >= 8 && png_sig_cmp(file.data(), 0, 8) == 0;
}

DecodedImage decode_png(Bytes file, Scratch& scratch) {
  PngReader reader(file);
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::size_t row_bytes = 0;
  reader.guard([&](png_structp png, png_infop info) {
    read_png_header(png, info, file.size());
    height = png_get_image_height(png, info);
    width = png_get_image_width(png, info);
    row_bytes = png_get_rowbytes(png, info);
  });
  const Size size = checked_size("PNG", height, width);
  if (size.height * row_bytes / greatest_deflation > file.size()) fail_as_cut_off("PNG");
  const Raster raster(size, scratch);
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  reader.guard([&](png_structp png, png_infop info) {
    for (int pass = ask_for_rgb(png, info); pass > 0; --pass) {
      for (int row = 0; row < size.height; ++row) png_read_row(png, raster.at(row), nullptr);
    }
    png_read_end(png, info);  // The orientation may come after the pixels.
    png_get_eXIf_1(png, info, &exif_size, &exif);
  });
  return {raster.view(), exif_orientation({exif, exif_size}).value_or(1)};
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
