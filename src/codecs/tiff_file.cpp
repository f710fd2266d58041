#include "src/codecs/tiff_file.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <new>

#include <tiffio.h>

#include "src/base/core/fail.h"
#include "src/codecs/common/parsing.h"
#include "src/image/bad_image.h"
#include "src/system/files/shared_library.h"
#include "src/system/threads/fork_lock.h"

namespace headrace::detail {
namespace {

struct Libtiff {
  SharedLibrary library{{HEADRACE_TIFF_SONAME, "reading TIFF", "libtiff-dev"}};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define HEADRACE_SYMBOL(name) decltype(&::name) name = library.find<decltype(::name)>(#name)
  HEADRACE_SYMBOL(TIFFClientOpenExt);
  HEADRACE_SYMBOL(TIFFClose);
  HEADRACE_SYMBOL(TIFFComputeStrip);
  HEADRACE_SYMBOL(TIFFComputeTile);
  HEADRACE_SYMBOL(TIFFGetFieldDefaulted);
  HEADRACE_SYMBOL(TIFFIsTiled);
  HEADRACE_SYMBOL(TIFFOpenOptionsAlloc);
  HEADRACE_SYMBOL(TIFFOpenOptionsFree);
  HEADRACE_SYMBOL(TIFFOpenOptionsSetErrorHandlerExtR);
  HEADRACE_SYMBOL(TIFFOpenOptionsSetWarningHandlerExtR);
  HEADRACE_SYMBOL(TIFFReadEncodedStrip);
  HEADRACE_SYMBOL(TIFFReadEncodedTile);
  HEADRACE_SYMBOL(TIFFReadRGBAImageOriented);
#undef HEADRACE_SYMBOL
};

const Libtiff& libtiff() {
  // A child that was forked during the loading would wait for its end for ever.
  const std::lock_guard lock(ForkLock<Libtiff>::mutex());
  static const Libtiff loaded;
  return loaded;
}

/// `T` must be the type that libtiff keeps the tag in.
template <typename T>
T tiff_tag(TIFF* handle, std::uint32_t tag, T absent = 0) {
  libtiff().TIFFGetFieldDefaulted(handle, tag, &absent);
  return absent;
}

}  // namespace

struct TiffFile::Callbacks {
  static TiffFile& self(thandle_t pointer) { return *static_cast<TiffFile*>(pointer); }

  static tmsize_t read(thandle_t pointer, void* buffer, tmsize_t count) {
    TiffFile& tiff = self(pointer);
    const Bytes rest = tiff.file_.subspan(std::min(tiff.position_, tiff.file_.size()));
    count = std::min(count, std::ssize(rest));
    std::copy_n(rest.begin(), count, static_cast<std::uint8_t*>(buffer));
    tiff.position_ += count;
    return count;
  }

  static toff_t seek(thandle_t pointer, toff_t offset, int whence) {
    TiffFile& tiff = self(pointer);
    if (whence != SEEK_SET) offset += whence == SEEK_CUR ? tiff.position_ : tiff.file_.size();
    return tiff.position_ = offset;
  }

  static int map(thandle_t pointer, void** base, toff_t* bytes) {
    *base = const_cast<std::uint8_t*>(self(pointer).file_.data());  // libtiff only reads it.
    *bytes = size(pointer);
    return 1;
  }

  static toff_t size(thandle_t pointer) { return self(pointer).file_.size(); }
  static tmsize_t write(thandle_t /*pointer*/, void* /*buffer*/, tmsize_t /*count*/) { return -1; }
  static void unmap(thandle_t /*pointer*/, void* /*base*/, toff_t /*bytes*/) {}
  static int close(thandle_t /*pointer*/) { return 0; }

  /// Returning 1 keeps the message from the handlers of the process, which print.
  static int note(TiffFile& tiff, bool is_damage, const char* format, std::va_list values) {
    if (tiff.is_damaged_) return 1;
    std::vsnprintf(tiff.message_.data(), tiff.message_.size(), format, values);
    tiff.is_damaged_ = is_damage;
    return 1;
  }

  /// Before the pixels, an error that libtiff survives is about a tag that does not matter here.
  static int on_error(TIFF* /*handle*/, void* pointer, const char* /*module*/, const char* format,
                      std::va_list values) {
    return note(self(pointer), self(pointer).is_decoding_, format, values);
  }

  /// Most warnings are about odd tags. These mean that a tag is past the end, or pixels are lost.
  static int on_warning(TIFF* /*handle*/, void* pointer, const char* module, const char* format,
                        std::va_list values) {
    const std::string_view from = module != nullptr ? module : "";
    const std::string_view text = format;
    if (text.starts_with("Sum of Photometric")) self(pointer).has_unnamed_samples_ = true;
    const bool is_loss = text.starts_with("IO error") || text.starts_with("Improper JPEG") ||
                         from == "JPEGLib" || from == "PackBitsDecode" || from.starts_with("Fax");
    return is_loss ? note(self(pointer), true, format, values) : 1;
  }
};

// Delegating makes the destructor run even if this constructor throws.
TiffFile::TiffFile(Bytes file) : TiffFile() {
  file_ = file;
  const Libtiff& library = libtiff();
  TIFFOpenOptions* options = library.TIFFOpenOptionsAlloc();
  if (options == nullptr) throw std::bad_alloc();
  library.TIFFOpenOptionsSetErrorHandlerExtR(options, Callbacks::on_error, this);
  library.TIFFOpenOptionsSetWarningHandlerExtR(options, Callbacks::on_warning, this);
  handle_ = library.TIFFClientOpenExt("image", "r", this, Callbacks::read, Callbacks::write,
                                      Callbacks::seek, Callbacks::close, Callbacks::size,
                                      Callbacks::map, Callbacks::unmap, options);
  library.TIFFOpenOptionsFree(options);
  check(handle_ != nullptr);
  read_layout();
  is_decoding_ = true;
}

TiffFile::~TiffFile() {
  if (handle_ != nullptr) libtiff().TIFFClose(handle_);
}

void TiffFile::read_layout() {
  const auto length = [&](std::uint32_t tag) { return tiff_tag<std::uint32_t>(handle_, tag); };
  const auto code = [&](std::uint32_t tag) { return tiff_tag<std::uint16_t>(handle_, tag); };
  const Size size = checked_size("TIFF", length(TIFFTAG_IMAGELENGTH), length(TIFFTAG_IMAGEWIDTH));
  const Size tile =
      libtiff().TIFFIsTiled(handle_) != 0
          ? checked_size("TIFF's tile", length(TIFFTAG_TILELENGTH), length(TIFFTAG_TILEWIDTH))
          : checked_size("TIFF's strip",
                         std::min<std::int64_t>(length(TIFFTAG_ROWSPERSTRIP), size.height),
                         size.width);
  constexpr std::int64_t largest_usual_tile = std::int64_t{4096} * 4096;
  if (tile.area() > std::max(4 * size.area(), largest_usual_tile) ||
      cells_in(size, tile).area() * tile.area() > 4 * most_pixels) {
    throw BadImage("the TIFF's tiles are far larger than its picture");
  }
  const std::uint16_t samples = code(TIFFTAG_SAMPLESPERPIXEL);
  const std::uint16_t likely = samples < 3 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_RGB;
  std::uint16_t extras = 0;
  const std::uint16_t* meanings = nullptr;
  libtiff().TIFFGetFieldDefaulted(handle_, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
  const int meaning = extras == 0 ? EXTRASAMPLE_UNSPECIFIED : meanings[0];
  layout_ = {.size = size,
             .tile = tile,
             .bits = code(TIFFTAG_BITSPERSAMPLE),
             .samples = samples,
             .photometric = tiff_tag(handle_, TIFFTAG_PHOTOMETRIC, likely),
             .sample_format = code(TIFFTAG_SAMPLEFORMAT),
             .orientation = code(TIFFTAG_ORIENTATION),
             // Some writers of RGBA leave the tag out, and Pillow then takes the sample for alpha.
             .names_alpha = meaning != EXTRASAMPLE_UNSPECIFIED || has_unnamed_samples_,
             .is_premultiplied = meaning == EXTRASAMPLE_ASSOCALPHA,
             .is_planar = code(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE};
}

std::array<const std::uint16_t*, 3> TiffFile::color_map() const {
  std::array<const std::uint16_t*, 3> map{};
  auto& [red, green, blue] = map;
  if (libtiff().TIFFGetFieldDefaulted(handle_, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) {
    throw BadImage("the TIFF's palette is missing");
  }
  return map;
}

void TiffFile::read_tile(int row, int column, int plane, std::span<std::uint8_t> buffer) {
  const Libtiff& library = libtiff();
  const bool is_tiled = library.TIFFIsTiled(handle_) != 0;
  const std::uint32_t number = is_tiled ? library.TIFFComputeTile(handle_, column, row, 0, plane)
                                        : library.TIFFComputeStrip(handle_, row, plane);
  const auto read = is_tiled ? library.TIFFReadEncodedTile : library.TIFFReadEncodedStrip;
  // Whatever a decoder leaves unwritten must not depend on the example before.
  std::ranges::fill(buffer, 0);
  check(read(handle_, number, buffer.data(), std::ssize(buffer)) >= 0);
}

void TiffFile::read_converted(std::span<std::uint32_t> pixels) {
  std::ranges::fill(pixels, 0);
  // Asking for the orientation that the file has leaves the pixels where they are.
  check(libtiff().TIFFReadRGBAImageOriented(handle_, layout_.size.width, layout_.size.height,
                                            pixels.data(), layout_.orientation,
                                            /*stop_on_error=*/1) != 0);
}

void TiffFile::check(bool succeeded) const {
  if (succeeded && !is_damaged_) return;
  std::string_view cause = message_.data();
  if (cause.starts_with("image: ")) cause.remove_prefix(7);
  fail<BadImage>("the TIFF cannot be decoded: {}", cause.empty() ? "it is damaged" : cause);
}

}  // namespace headrace::detail
