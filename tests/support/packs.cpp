#include "tests/support/packs.h"

#include <fmt/format.h>
#include <zlib.h>

#include "src/base/core/access.h"
#include "src/loader/engine.h"
#include "tests/support/images.h"

namespace headrace::testing {
namespace {

using PngBytes = std::vector<std::uint8_t>;

void append_big_endian(PngBytes& bytes, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(value >> shift);
}

void append_png_chunk(PngBytes& file, std::string_view kind, const PngBytes& body) {
  append_big_endian(file, body.size());
  const std::size_t start = file.size();
  file.insert(file.end(), kind.begin(), kind.end());
  file.insert(file.end(), body.begin(), body.end());
  append_big_endian(file, crc32(0, &file[start], file.size() - start));
}

}  // namespace

std::vector<std::uint8_t> plain_png(const Tensor& picture) {
  const std::int64_t height = picture.shape()[1];
  const std::int64_t width = picture.shape()[2];
  const auto pixels = picture.values<std::uint8_t>();
  PngBytes rows;
  for (std::int64_t row = 0; row < height; ++row) {
    rows.push_back(0);  // No filter.
    for (std::int64_t i = 0; i < 3 * width; ++i) {
      rows.push_back(pixels[(i % 3 * height + row) * width + i / 3]);
    }
  }
  uLongf size = compressBound(rows.size());
  PngBytes data(size);
  compress2(data.data(), &size, rows.data(), rows.size(), Z_NO_COMPRESSION);
  data.resize(size);

  PngBytes header;
  append_big_endian(header, width);
  append_big_endian(header, height);
  header.insert(header.end(), {8, 2, 0, 0, 0});  // 8-bit RGB, not interlaced.
  PngBytes file = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
  append_png_chunk(file, "IHDR", header);
  append_png_chunk(file, "IDAT", data);
  append_png_chunk(file, "IEND", {});
  return file;
}

void write_assorted_images(const TempFolder& folder, int count, std::uint64_t seed) {
  Random random(seed, "assorted", {});
  for (int number = 0; number < count; ++number) {
    const bool is_wide = number % 4 == 1;
    const auto height = static_cast<int>(random.integer(24, is_wide ? 40 : 90));
    const auto width = static_cast<int>(random.integer(24, is_wide ? 1100 : 90));
    const Tensor picture = make_picture(height, width, random());
    const std::string name = fmt::format("{}/{:03}", number % 3 == 0 ? "cat" : "dog", number);
    if (number % 10 == 2) {
      folder.write(name + ".png", plain_png(picture));
    } else {
      folder.write(name + ".jpg", encode_jpeg(picture, random_jpeg_options(random)));
    }
  }
}

Dataset packed(const Dataset& dataset, const std::filesystem::path& path,
               const OpenOptions& options) {
  pack(dataset, path);
  return open(path, options);
}

std::filesystem::path sample_pack() {
  return HEADRACE_SAMPLES "/version-1.hrp";
}

std::vector<Attempt> attempt_epoch(Loader& loader) {
  detail::Engine& engine = *detail::Access::impl(loader);
  const std::uint64_t loop = engine.begin_loop();
  std::vector<Attempt> attempts(loader.stream().examples_per_epoch());
  for (Attempt& attempt : attempts) {
    try {
      const Batch batch = engine.next(loop).value();
      for (const Source& source : batch.sources()) {
        attempt.sources.push_back(
            std::visit([](const auto& data) { return data[0]; }, source.data));
      }
    } catch (const Error& error) {
      attempt.error = error.what();
    }
  }
  return attempts;
}

std::vector<Attempt> attempt_all(const Dataset& dataset, const Pipeline& pipeline) {
  Loader loader(DataStream(dataset, SequentialScheme{.batch_size = 1}) | pipeline, {.workers = 1});
  return attempt_epoch(loader);
}

}  // namespace headrace::testing
