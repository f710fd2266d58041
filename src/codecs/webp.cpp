#include <algorithm>
#include <memory>
#include <new>

#include <webp/decode.h>
#include <webp/demux.h>

#include "src/codecs/codecs.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/common/parsing.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

/// A WebP's container, as libwebp has parsed it, and its first frame.
class WebpReader {
 public:
  explicit WebpReader(Bytes file) {
    if (load_little_endian<std::uint32_t>(&file[4]) > file.size() - 8) fail_as_cut_off("WebP");
    const WebPData data{file.data(), file.size()};
    container_.reset(WebPDemux(&data));
    if (container_ == nullptr || WebPDemuxGetFrame(container_.get(), 1, &frame_) == 0) {
      throw BadImage("the WebP's headers are damaged");
    }
  }
  WebpReader(const WebpReader&) = delete;
  WebpReader& operator=(const WebpReader&) = delete;
  ~WebpReader() { WebPDemuxReleaseIterator(&frame_); }

  ImageHeader header() const {
    const auto feature = [&](WebPFormatFeature name) {
      return WebPDemuxGetI(container_.get(), name);
    };
    const bool has_alpha =
        (feature(WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG) != 0 || frame_.has_alpha != 0;
    return {
        .format = "WebP",
        .size = checked_size("WebP", feature(WEBP_FF_CANVAS_HEIGHT), feature(WEBP_FF_CANVAS_WIDTH)),
        .orientation = orientation(),
        .channels = has_alpha ? 4 : 3};
  }

  /// An animation's frame may cover only a part of the canvas; the container has checked that it
  /// fits. The rest is black, and transparent if there is alpha.
  void decode_frame(const StoredImage& canvas) const {
    const ImageView& samples = canvas.samples;
    if (samples.size != Size{frame_.height, frame_.width}) std::ranges::fill(canvas.memory, 0);
    WebPDecoderConfig config;
    WebPInitDecoderConfig(&config);
    config.output.colorspace = samples.channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    WebPRGBABuffer& output = config.output.u.RGBA;
    output.rgba = canvas.row(frame_.y_offset) + frame_.x_offset * samples.column_step;
    output.stride = static_cast<int>(samples.row_step);
    output.size = samples.at(0, frame_.height - 1, frame_.width) - samples.origin;
    const VP8StatusCode status = WebPDecode(frame_.fragment.bytes, frame_.fragment.size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
    if (status != VP8_STATUS_OK) throw BadImage("the WebP's compressed data is damaged");
  }

 private:
  int orientation() const {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(container_.get(), "EXIF", 1, &found) == 0) return 1;
    Bytes exif(found.chunk.bytes, found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    // Some writers copy JPEG's prefix along.
    if (has_at(exif, 0, {"Exif\0\0", 6})) exif = exif.subspan(6);
    return exif_orientation(exif).value_or(1);
  }

  std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> container_{nullptr, WebPDemuxDelete};
  WebPIterator frame_{};
};

}  // namespace

bool is_webp(Bytes file) {
  return has_at(file, 0, "RIFF") && has_at(file, 8, "WEBP");
}

ImageHeader read_webp_header(Bytes file) {
  return WebpReader(file).header();
}

StoredImage decode_webp(Bytes file, Scratch& scratch) {
  const WebpReader reader(file);
  const ImageHeader header = reader.header();
  const StoredImage canvas =
      StoredImage::allocate(header.size, header.channels, DType::uint8, scratch);
  scratch.charge(4 * header.size.area());  // libwebp's own copy of a lossless picture.
  reader.decode_frame(canvas);
  return canvas;
}

}  // namespace headrace::detail
