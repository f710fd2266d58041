#include "synchronous_reader.h"

#include <algorithm>
#include <fstream>

#include "headrace/error.h"
#include "headrace/transformers.h"

namespace headrace::bench {
namespace {

constexpr int channels = 3;
constexpr int crop_side = 32;
constexpr std::size_t crop_size = channels * crop_side * crop_side;

}  // namespace

SynchronousReader::SynchronousReader(const Dataset& photographs, const std::filesystem::path& file,
                                     std::size_t batch_size)
    : images_(decode(photographs, file)),
      file_(local_storage()->open(file)),
      batch_size_(batch_size),
      batch_(batch_size * crop_size) {}

std::size_t SynchronousReader::next() {
  for (std::size_t row = 0; row < batch_size_; ++row) {
    read_crop(next_image(), std::span(batch_).subspan(row * crop_size, crop_size));
  }
  return batch_size_;
}

std::vector<SynchronousReader::Image> SynchronousReader::decode(const Dataset& photographs,
                                                                const std::filesystem::path& file) {
  const DataStream stream(photographs, SequentialScheme{.batch_size = 1});
  std::ofstream out(file, std::ios::binary);
  std::vector<Image> images;
  std::uint64_t offset = 0;
  for (const Batch& batch : Loader(stream | MinimumImageDimensions(crop_side, crop_side))) {
    const Tensor image = batch.ragged("features")[0];
    out.write(reinterpret_cast<const char*>(image.bytes().data()), std::ssize(image.bytes()));
    images.push_back({offset, image.shape()[1], image.shape()[2]});
    offset += image.size();
  }
  if (!out.flush()) throw IoError(file.native() + ": cannot write the decoded images");
  return images;
}

const SynchronousReader::Image& SynchronousReader::next_image() {
  const std::size_t index = position_++ % images_.size();
  if (index == 0) std::shuffle(images_.begin(), images_.end(), random_);
  return images_[index];
}

void SynchronousReader::read_crop(const Image& image, std::span<float> crop) {
  pixels_.resize(channels * image.height * image.width);
  file_->read(image.offset, std::as_writable_bytes(std::span(pixels_)));

  const std::int64_t top = random_.integer(0, image.height - crop_side);
  const std::int64_t left = random_.integer(0, image.width - crop_side);
  auto out = crop.begin();
  for (int channel = 0; channel < channels; ++channel) {
    for (std::int64_t row = top; row < top + crop_side; ++row) {
      const std::uint8_t* line = &pixels_[(channel * image.height + row) * image.width + left];
      out = std::transform(line, line + crop_side, out, [](float value) { return value / 255; });
    }
  }
}

}  // namespace headrace::bench
