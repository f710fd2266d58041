#include <algorithm>
#include <memory>
#include <new>
#include <optional>

#include <gif_lib.h>

#include "src/base/core/fail.h"
#include "src/codecs/codecs.h"
#include "src/codecs/common/parsing.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

/// giflib's state for reading one file from memory.
class GifReader {
 public:
  explicit GifReader(Bytes file) : rest_(file) {
    int error = 0;
    gif_.reset(DGifOpen(this, read, &error));
    if (gif_ == nullptr) fail_with(error);
  }
  GifReader(const GifReader&) = delete;
  GifReader& operator=(const GifReader&) = delete;

  Bytes rest() const { return rest_; }

  /// Reads on to the first frame's pixels, and returns the picture's size.
  Size read_header() {
    find_frame();
    const GifImageDesc& frame = gif_->Image;
    checked_size("GIF", frame.Height, frame.Width);
    // As in Pillow, the screen grows to hold the frame, and has the transparent color around it.
    return checked_size("GIF", std::max(gif_->SHeight, frame.Top + frame.Height),
                        std::max(gif_->SWidth, frame.Left + frame.Width));
  }

  StoredImage read_first_frame(Scratch& scratch) {
    const Size size = read_header();
    const GifImageDesc& frame = gif_->Image;
    const StoredImage image = StoredImage::allocate_indices(size, palette(), scratch);
    if (size != Size{frame.Height, frame.Width})
      std::fill_n(image.row(0), size.area(), transparent_index_.value_or(0));
    const auto read_rows = [&](int first, int step) {
      for (int row = first; row < frame.Height; row += step)
        check(DGifGetLine(gif_.get(), image.row(frame.Top + row) + frame.Left, frame.Width));
    };
    read_rows(0, frame.Interlace ? 8 : 1);
    for (int step = 8; frame.Interlace && step > 1; step /= 2) read_rows(step / 2, step);
    return image;
  }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  static int read(GifFileType* gif, GifByteType* buffer, int count) {
    GifReader& reader = *static_cast<GifReader*>(gif->UserData);
    reader.met_end_ |= count > std::ssize(reader.rest_);
    if (reader.met_end_) return 0;
    std::copy_n(reader.rest_.begin(), count, buffer);
    reader.rest_ = reader.rest_.subspan(count);
    return count;
  }

  [[noreturn]] void fail_with(int error) const {
    if (met_end_) fail_as_cut_off("GIF");
    if (error == D_GIF_ERR_NOT_ENOUGH_MEM) throw std::bad_alloc();
    const char* cause = GifErrorString(error);
    fail<BadImage>("the GIF cannot be decoded: {}", cause != nullptr ? cause : "it is damaged");
  }

  void check(int status) const {
    if (status == GIF_ERROR) fail_with(gif_->Error);
  }

  void find_frame() {
    for (GifRecordType type = UNDEFINED_RECORD_TYPE; type != IMAGE_DESC_RECORD_TYPE;) {
      // Some writers leave zeros between the blocks.
      while (!rest_.empty() && rest_[0] == 0) rest_ = rest_.subspan(1);
      check(DGifGetRecordType(gif_.get(), &type));
      if (type == TERMINATE_RECORD_TYPE) throw BadImage("the GIF has no picture in it");
      if (type == EXTENSION_RECORD_TYPE) read_extension();
    }
    check(DGifGetImageDesc(gif_.get()));
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    check(DGifGetExtension(gif_.get(), &code, &block));
    GraphicsControlBlock control{};
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      transparent_index_.reset();
      if (control.TransparentColor >= 0) transparent_index_ = control.TransparentColor;
    }
    while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
  }

  Palette palette() const {
    const ColorMapObject* map = gif_->Image.ColorMap;
    if (map == nullptr) map = gif_->SColorMap;
    Palette colors = black_palette();
    for (int index = 0; index < (map == nullptr ? 256 : map->ColorCount); ++index) {
      const auto grey = static_cast<GifByteType>(index);
      const GifColorType color =
          map == nullptr ? GifColorType{grey, grey, grey} : map->Colors[index];
      colors[index] = {color.Red, color.Green, color.Blue, 255};
    }
    if (transparent_index_) colors[*transparent_index_][3] = 0;
    return colors;
  }

  Bytes rest_;
  bool met_end_ = false;
  std::optional<std::uint8_t> transparent_index_;
  std::unique_ptr<GifFileType, Close> gif_;
};

/// Steps over an animation's other frames, to see that it does not end inside one. Many whole files
/// lack the closing byte, so that is not asked for.
void check_later_gif_blocks(Bytes rest) {
  FileCursor cursor("GIF", rest);
  while (!cursor.rest().empty()) {
    const std::uint8_t kind = cursor.byte();
    if (kind != ',' && kind != '!') return;
    if (kind == ',') {
      const std::uint8_t flags = cursor.take(9).back();
      if ((flags & 0x80) != 0) cursor.take(6 << (flags & 7));  // Its own palette.
    }
    cursor.byte();  // A frame's code size, or an extension's label.
    while (const std::uint8_t length = cursor.byte()) cursor.take(length);
  }
}

}  // namespace

bool is_gif(Bytes file) {
  return has_at(file, 0, "GIF87a") || has_at(file, 0, "GIF89a");
}

ImageHeader read_gif_header(Bytes file) {
  return {.format = "GIF", .size = GifReader(file).read_header(), .channels = 1};
}

StoredImage decode_gif(Bytes file, Scratch& scratch) {
  GifReader reader(file);
  const StoredImage image = reader.read_first_frame(scratch);
  check_later_gif_blocks(reader.rest());
  return image;
}

}  // namespace headrace::detail
