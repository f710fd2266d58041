#include "src/image/png.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

#include <png.h>

#include "src/core/fail.h"
#include "src/image/bad_image.h"
#include "src/image/exif.h"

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

ImageView decode_png(Bytes file, ChooseWindow choose_window, Scratch& scratch) {
  PngReader reader(file);
  Size size;
  png_bytep exif = nullptr;
  png_uint_32 exif_size = 0;
  reader.guard([&](png_structp png, png_infop info) {
    png_read_info(png, info);
    size = {static_cast<int>(png_get_image_height(png, info)),
            static_cast<int>(png_get_image_width(png, info))};
    png_get_eXIf_1(png, info, &exif_size, &exif);
  });
  if (size.area() > most_pixels) {
    fail<BadImage>("the PNG is {}x{}; images may have up to {} pixels", size.height, size.width,
                   most_pixels);
  }
  const Window window = choose_window(size, exif_orientation({exif, exif_size}).value_or(1));
  const auto pixels = scratch.allocate<std::uint8_t>(3 * size.area());
  // All of it, even for a small window, so that being bad never depends on the window.
  reader.guard([&](png_structp png, png_infop info) {
    for (int pass = ask_for_rgb(png, info); pass > 0; --pass) {
      for (std::size_t start = 0; start < pixels.size(); start += std::size_t{3} * size.width) {
        png_read_row(png, &pixels[start], nullptr);
      }
    }
  });
  return ImageView::interleaved(pixels.data(), 3, size).cropped(window);
}

}  // namespace headrace::detail
