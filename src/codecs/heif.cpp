// HEIC and AVIF, through libheif. It turns and crops a picture as its container says, and the
// standard has EXIF's orientation ignored.

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include <libheif/heif.h>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/parsing.h"
#include "src/image/bad_image.h"
#include "src/system/files/shared_library.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {
namespace {

struct Libheif {
  Libheif() { heif_init(nullptr); }

  SharedLibrary library{{HEADRACE_HEIF_SONAME, "reading HEIC and AVIF", "libheif1"}};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HEADRACE_SYMBOL(name) decltype(&::name) name = library.find<decltype(::name)>(#name)
  HEADRACE_SYMBOL(heif_context_alloc);
  HEADRACE_SYMBOL(heif_context_free);
  HEADRACE_SYMBOL(heif_context_get_primary_image_handle);
  HEADRACE_SYMBOL(heif_context_read_from_memory_without_copy);
  HEADRACE_SYMBOL(heif_context_set_max_decoding_threads);
  HEADRACE_SYMBOL(heif_decode_image);
  HEADRACE_SYMBOL(heif_image_get_bits_per_pixel_range);
  HEADRACE_SYMBOL(heif_image_get_height);
  HEADRACE_SYMBOL(heif_image_get_plane_readonly);
  HEADRACE_SYMBOL(heif_image_get_width);
  HEADRACE_SYMBOL(heif_image_handle_get_height);
  HEADRACE_SYMBOL(heif_image_handle_get_luma_bits_per_pixel);
  HEADRACE_SYMBOL(heif_image_handle_get_width);
  HEADRACE_SYMBOL(heif_image_handle_has_alpha_channel);
  HEADRACE_SYMBOL(heif_image_handle_is_premultiplied_alpha);
  HEADRACE_SYMBOL(heif_image_handle_release);
  HEADRACE_SYMBOL(heif_image_release);
  HEADRACE_SYMBOL(heif_init);
#undef HEADRACE_SYMBOL
};

const Libheif& libheif() {
  // A child that was forked during the loading would wait for its end for ever.
  const std::lock_guard lock(ForkLock<Libheif>::mutex());
  static const Libheif loaded;
  return loaded;
}

template <typename T>
using HeifOwner = std::unique_ptr<T, void (*)(T*)>;

/// A file's primary image.
class HeifReader {
 public:
  explicit HeifReader(Bytes file)
      : format_(has_at(file, 8, "avi") ? "AVIF" : "HEIF"),
        context_(heif_.heif_context_alloc(), heif_.heif_context_free) {
    if (context_ == nullptr) throw std::bad_alloc();
    // The loader's workers are the threads.
    heif_.heif_context_set_max_decoding_threads(context_.get(), 0);
    check(heif_.heif_context_read_from_memory_without_copy(context_.get(), file.data(), file.size(),
                                                           nullptr));
    heif_image_handle* handle = nullptr;
    check(heif_.heif_context_get_primary_image_handle(context_.get(), &handle));
    handle_.reset(handle);
  }

  ImageHeader header() const {
    const heif_image_handle* handle = handle_.get();
    return {.format = format_,
            .size = checked_size(format_, heif_.heif_image_handle_get_height(handle),
                                 heif_.heif_image_handle_get_width(handle)),
            .channels = heif_.heif_image_handle_has_alpha_channel(handle) != 0 ? 4 : 3,
            .bits = heif_.heif_image_handle_get_luma_bits_per_pixel(handle) > 8 ? 16 : 8};
  }

  StoredImage decode(Scratch& scratch) const {
    const ImageHeader wanted = header();
    StoredImage image = StoredImage::allocate(
        wanted.size, wanted.channels, wanted.bits > 8 ? DType::uint16 : DType::uint8, scratch);
    // The decoder's planes, and libheif's own RGB.
    scratch.charge(2 * image.memory.size());
    constexpr std::array layouts = {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA,
                                    heif_chroma_interleaved_RRGGBB_LE,
                                    heif_chroma_interleaved_RRGGBBAA_LE};
    const heif_chroma layout = layouts[(wanted.bits > 8 ? 2 : 0) + wanted.channels - 3];
    heif_image* made = nullptr;
    check(heif_.heif_decode_image(handle_.get(), &made, heif_colorspace_RGB, layout, nullptr));
    const HeifOwner<const heif_image> decoded(made, heif_.heif_image_release);

    int row_step = 0;
    const std::uint8_t* pixels =
        heif_.heif_image_get_plane_readonly(made, heif_channel_interleaved, &row_step);
    const Size size{heif_.heif_image_get_height(made, heif_channel_interleaved),
                    heif_.heif_image_get_width(made, heif_channel_interleaved)};
    const int bits = heif_.heif_image_get_bits_per_pixel_range(made, heif_channel_interleaved);
    if (pixels == nullptr || size != wanted.size || row_step < image.samples.row_step || bits < 1 ||
        bits > 16) {
      fail<BadImage>("the {}'s picture is not what its header says", format_);
    }
    for (std::int64_t row = 0; row < size.height; ++row) {
      std::copy_n(pixels + row * row_step, image.samples.row_step, image.row(row));
    }
    if (wanted.bits > 8) image.highest = (1U << bits) - 1;
    image.is_premultiplied =
        wanted.channels == 4 && heif_.heif_image_handle_is_premultiplied_alpha(handle_.get()) != 0;
    return image;
  }

 private:
  void check(const heif_error& error) const {
    if (error.code != heif_error_Ok)
      fail<BadImage>("the {} cannot be decoded: {}", format_, error.message);
  }

  const Libheif& heif_ = libheif();
  std::string_view format_;
  HeifOwner<heif_context> context_;
  HeifOwner<const heif_image_handle> handle_{nullptr, heif_.heif_image_handle_release};
};

}  // namespace

bool is_heif(Bytes file) {
  constexpr std::array brands = {"heic", "heix", "heim", "heis", "hevc",
                                 "hevx", "mif1", "msf1", "avif", "avis"};
  return has_at(file, 4, "ftyp") &&
         std::ranges::any_of(brands, [&](const char* brand) { return has_at(file, 8, brand); });
}

ImageHeader read_heif_header(Bytes file) {
  return HeifReader(file).header();
}

StoredImage decode_heif(Bytes file, Scratch& scratch) {
  return HeifReader(file).decode(scratch);
}

}  // namespace headrace::detail
