#include "datasets/idx/idx_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "datasets/common/files.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/system/files/inflater.h"

namespace headrace::detail {
namespace {

struct Magic {
  DType dtype;
  std::size_t rank;
};

std::optional<Magic> read_magic(Inflater& file) {
  static constexpr std::array<std::pair<int, DType>, 6> codes = {{{0x08, DType::uint8},
                                                                  {0x09, DType::int8},
                                                                  {0x0B, DType::int16},
                                                                  {0x0C, DType::int32},
                                                                  {0x0D, DType::float32},
                                                                  {0x0E, DType::float64}}};
  std::array<std::uint8_t, 4> magic{};
  file.read(std::as_writable_bytes(std::span(magic)));
  for (const auto& [code, dtype] : codes) {
    if (magic[0] == 0 && magic[1] == 0 && magic[2] == code && magic[3] > 0) {
      return Magic{dtype, magic[3]};
    }
  }
  return std::nullopt;
}

Tensor read_big_endian(Inflater& file, DType dtype, const Shape& shape) {
  auto claimed = static_cast<double>(size_of(dtype));
  for (const std::int64_t length : shape) claimed *= static_cast<double>(length);
  const auto fail_short = [&] {
    fail<DataError>("{}: the file is too short for the {} {} that its header calls for",
                    file.path(), to_string(dtype), shape_text(shape));
  };
  if (claimed > static_cast<double>(file.most_bytes())) fail_short();
  Tensor tensor = uninitialised_tensor(dtype, shape);
  const std::span<std::byte> bytes = tensor.bytes();
  if (file.read(bytes) < bytes.size()) fail_short();
  const std::size_t width = size_of(dtype);
  if (width > 1 && std::endian::native == std::endian::little) {
    for (std::size_t i = 0; i < bytes.size(); i += width) {
      std::ranges::reverse(bytes.subspan(i, width));
    }
  }
  return tensor;
}

}  // namespace

bool is_idx_file(const std::filesystem::path& path, const OpenOptions& options) {
  if (!is_file(path, options)) return false;
  Inflater file(open_for_probing(path, options), path);
  return read_magic(file).has_value();
}

Tensor read_idx_file(const std::filesystem::path& path, const OpenOptions& options) {
  Inflater file(open_for_probing(path, options), path);
  const std::optional<Magic> magic = read_magic(file);
  if (!magic) fail<DataError>("{}: it is not an IDX file", file.path());
  const Tensor header = read_big_endian(file, DType::uint32, with_rows(magic->rank, {}));
  const auto lengths = header.values<std::uint32_t>();
  const Shape shape(lengths.begin(), lengths.end());
  if (std::ranges::count(shape, 0) > 0) {
    fail<DataError>("{}: it is empty, with the shape {}", file.path(), shape_text(shape));
  }
  Tensor values = read_big_endian(file, magic->dtype, shape);
  // Reading to the end also has zlib compare its checksum.
  std::array<std::byte, 1> extra{};
  if (file.read(extra) > 0) {
    fail<DataError>("{}: there is more data than the {} in its header", file.path(),
                    shape_text(shape));
  }
  return values;
}

}  // namespace headrace::detail
