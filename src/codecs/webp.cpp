#include <memory>
#include <new>

#include <webp/decode.h>
#include <webp/demux.h>

#include "src/codecs/codecs.h"
#include "src/codecs/common/exif.h"
#include "src/codecs/common/raster.h"
#include "src/image/bad_image.h"

namespace headrace::detail {
namespace {

int webp_orientation(const WebPDemuxer& container) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(&container, "EXIF", 1, &found) == 0) return 1;
  Bytes exif(found.chunk.bytes, found.chunk.size);
  WebPDemuxReleaseChunkIterator(&found);
  // Some writers copy JPEG's prefix along.
  if (has_at(exif, 0, {"Exif\0\0", 6})) exif = exif.subspan(6);
  return exif_orientation(exif).value_or(1);
}

/// An animation's frame may cover only a part of the canvas; the container has checked that it
/// fits.
void decode_webp_frame(const WebPIterator& frame, const Raster& canvas) {
  WebPDecoderConfig config;
  WebPInitDecoderConfig(&config);
  config.output.colorspace = MODE_RGB;
  config.output.is_external_memory = 1;
  WebPRGBABuffer& output = config.output.u.RGBA;
  output.rgba = canvas.at(frame.y_offset, frame.x_offset);
  output.stride = static_cast<int>(canvas.view().row_step);
  output.size = canvas.at(frame.height - 1, frame.width) - canvas.at(0);
  const VP8StatusCode status = WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != VP8_STATUS_OK) throw BadImage("the WebP's compressed data is damaged");
}

}  // namespace

bool is_webp(Bytes file) {
  return has_at(file, 0, "RIFF") && has_at(file, 8, "WEBP");
}

DecodedImage decode_webp(Bytes file, Scratch& scratch) {
  if (load_little_endian<std::uint32_t>(&file[4]) > file.size() - 8) fail_as_cut_off("WebP");
  const WebPData data{file.data(), file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> container(WebPDemux(&data),
                                                                           WebPDemuxDelete);
  WebPIterator frame{};
  if (container == nullptr || WebPDemuxGetFrame(container.get(), 1, &frame) == 0) {
    throw BadImage("the WebP's headers are damaged");
  }
  const std::unique_ptr<WebPIterator, decltype(&WebPDemuxReleaseIterator)> release(
      &frame, WebPDemuxReleaseIterator);
  const Size size = checked_size("WebP", WebPDemuxGetI(container.get(), WEBP_FF_CANVAS_HEIGHT),
                                 WebPDemuxGetI(container.get(), WEBP_FF_CANVAS_WIDTH));
  const Raster canvas(size, scratch);
  scratch.charge(4 * size.area());  // libwebp's own copy of a lossless picture.
  if (size != Size{frame.height, frame.width}) canvas.fill({0, 0, 0});
  decode_webp_frame(frame, canvas);
  return {canvas.view(), webp_orientation(*container)};
}

}  // namespace headrace::detail
