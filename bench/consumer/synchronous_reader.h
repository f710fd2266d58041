#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "feed.h"
#include "headrace/dataset.h"
#include "headrace/random.h"
#include "headrace/storage.h"

namespace headrace::bench {

/// Makes random 32x32 crops Fuel's way: it reads whole decoded images, one at a time, on the
/// consumer's thread. It is spared Fuel's other costs: an image is one read, and is not upscaled.
class SynchronousReader final : public Feed {
 public:
  /// Decodes `photographs` into `file`, which it then reads.
  SynchronousReader(const Dataset& photographs, const std::filesystem::path& file,
                    std::size_t batch_size);

  std::size_t next() override;
  std::uint64_t checksum() const override { return checksum_of(std::as_bytes(std::span(batch_))); }

 private:
  struct Image {
    std::uint64_t offset = 0;
    std::int64_t height = 0;
    std::int64_t width = 0;
  };

  static std::vector<Image> decode(const Dataset& photographs, const std::filesystem::path& file);
  const Image& next_image();
  void read_crop(const Image& image, std::span<float> crop);

  std::vector<Image> images_;
  std::unique_ptr<ByteSource> file_;
  std::size_t batch_size_;
  std::size_t position_ = 0;
  Random random_{1, "synchronous_reader", {}};
  std::vector<std::uint8_t> pixels_;
  std::vector<float> batch_;
};

}  // namespace headrace::bench
