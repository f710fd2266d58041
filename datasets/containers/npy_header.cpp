#include "datasets/containers/npy_header.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "datasets/common/files.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/little_endian.h"

namespace headrace::detail {
namespace {

constexpr std::size_t longest_npy_header = 64_KiB;
constexpr std::size_t most_npy_axes = 32;

/// Reads the Python dictionary in a header.
class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, std::string_view place) : rest_(text), place_(place) {}

  NpyHeader parse() {
    std::array<bool, 3> seen{};
    expect("{");
    while (!accept("}")) {
      const std::string_view key = take_string();
      expect(":");
      if (key == "descr") {
        seen[0] = true;
        take_type();
      } else if (key == "fortran_order") {
        seen[1] = true;
        header_.is_fortran = accept("True");
        if (!header_.is_fortran) expect("False");
      } else if (key == "shape") {
        seen[2] = true;
        take_shape();
      } else {
        damaged();
      }
      accept(",");
    }
    if (std::ranges::count(seen, false) > 0) damaged();
    return header_;
  }

 private:
  [[noreturn]] void damaged() const { fail<DataError>("{}: the .npy header is damaged", place_); }

  [[noreturn]] void refuse(std::string_view what, std::string_view advice) const {
    fail<DataError>("{}: it holds {}, and only integers, floats and bools are read; {}", place_,
                    what, advice);
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged();
  }

  std::string_view take_string() {
    if (!accept("'")) expect("\"");
    const std::size_t end = rest_.find_first_of("'\"");
    if (end == std::string_view::npos) damaged();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void take_type() {
    static constexpr std::array<std::pair<std::string_view, DType>, 12> codes = {
        {{"u1", DType::uint8},
         {"i1", DType::int8},
         {"u2", DType::uint16},
         {"i2", DType::int16},
         {"u4", DType::uint32},
         {"i4", DType::int32},
         {"u8", DType::uint64},
         {"i8", DType::int64},
         {"f2", DType::float32},
         {"f4", DType::float32},
         {"f8", DType::float64},
         {"b1", DType::uint8}}};
    if (accept("[")) refuse("structured records", "save each field as an array");
    const std::string_view type = take_string();
    if (type.find_first_of("<>|=") != 0) damaged();
    const std::string_view code = type.substr(1);
    if (code.starts_with('O')) {
      refuse("pickled Python objects", "give the rows one shape and save them as numbers");
    }
    if (code.starts_with('U') || code.starts_with('S')) refuse("strings", "save class numbers");
    const auto* found = std::ranges::find(codes, code, &std::pair<std::string_view, DType>::first);
    if (found == codes.end()) refuse(fmt::format("the type '{}'", type), "convert it with astype");
    header_.dtype = found->second;
    header_.width = code[1] - '0';
    const char foreign = std::endian::native == std::endian::little ? '>' : '<';
    header_.is_swapped = type[0] == foreign && header_.width > 1;
  }

  void take_shape() {
    header_.shape.clear();
    expect("(");
    while (!accept(")")) {
      std::int64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error != std::errc() || length < 0 || header_.shape.size() == most_npy_axes) damaged();
      header_.shape.push_back(length);
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 wrote long integers so.
      accept(",");
    }
  }

  std::string_view rest_;
  std::string_view place_;
  NpyHeader header_;
};

void expect_npy_size(const NpyHeader& header, std::uint64_t data_bytes, std::string_view place) {
  // An empty array's other axes must be possible too.
  auto bytes = static_cast<double>(header.width);
  for (const std::int64_t length : header.shape) bytes *= std::max<double>(length, 1);
  const bool is_possible = bytes < 0x1p53;
  const std::uint64_t expected = is_possible ? header.width * element_count(header.shape) : 0;
  if (is_possible && expected == data_bytes) return;
  fail<DataError>("{}: {} the {} that its header calls for", place,
                  is_possible && expected < data_bytes ? "there is more data than"
                                                       : "it is cut off: there is less data than",
                  shape_text(header.shape));
}

/// NumPy pads nearly every header to this length.
constexpr std::uint64_t usual_npy_header = 128;

/// The header's length, as a file's first 12 bytes or more state it.
std::size_t stated_npy_length(std::string_view start) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(start.data());
  if (bytes[6] == 1) return std::size_t{10} + load_little_endian<std::uint16_t>(bytes + 8);
  return std::size_t{12} + load_little_endian<std::uint32_t>(bytes + 8);
}

}  // namespace

std::uint64_t npy_header_bytes(std::string_view start) {
  if (start.size() < 12 || !start.starts_with(npy_magic)) return usual_npy_header;
  return std::clamp<std::uint64_t>(stated_npy_length(start), usual_npy_header, longest_npy_header);
}

NpyHeader read_npy_header(const ByteSource& file, std::uint64_t offset, std::uint64_t size,
                          std::string_view place) {
  std::string start = read_text(file, offset, std::min(size, usual_npy_header));
  if (!start.starts_with(npy_magic)) fail<DataError>("{}: it is no .npy file", place);
  if (size < 12) fail<DataError>("{}: it is cut off within its header", place);
  const int version = static_cast<std::uint8_t>(start[6]);
  if (version < 1 || version > 3) {
    fail<DataError>("{}: it is in version {} of the .npy format; 1 to 3 are read", place, version);
  }
  const std::size_t text_start = version == 1 ? 10 : 12;
  const std::size_t length = stated_npy_length(start);
  if (length > size) fail<DataError>("{}: it is cut off within its header", place);
  if (length > longest_npy_header) {
    fail<DataError>("{}: a .npy header may have up to 64 KiB, and it has {} bytes", place, length);
  }
  if (length > start.size()) start = read_text(file, offset, length);
  const std::string_view text = std::string_view(start).substr(text_start, length - text_start);
  NpyHeader header = DictionaryParser(text, place).parse();
  header.length = length;
  expect_npy_size(header, size - length, place);
  return header;
}

}  // namespace headrace::detail
