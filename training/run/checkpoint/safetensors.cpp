// The format: the header's length in 8 bytes, a JSON header, and the tensors' bytes without gaps.

#include "training/run/checkpoint/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>

#include <nlohmann/json.hpp>

#include "headrace/storage.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/little_endian.h"

namespace headrace::detail {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "tensors are stored as they are");

/// In the order of `DType`'s values, up to float64.
constexpr std::array<std::string_view, 10> stored_types = {"U8",  "I8",  "U16", "I16", "U32",
                                                           "I32", "U64", "I64", "F32", "F64"};

/// The format's own limit.
constexpr std::uint64_t longest_header = 100'000'000;
constexpr std::uint64_t length_bytes = sizeof(std::uint64_t);
constexpr std::string_view metadata_key = "__metadata__";

std::span<const std::uint8_t> as_octets(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& path)
      : path_(path), file_(local_storage()->open(path)) {}

  Safetensors read() {
    const Json header = read_header();
    Safetensors contents;
    std::vector<Entry> entries;
    for (const auto& [name, value] : header.items()) {
      if (name == metadata_key) {
        contents.metadata = read_metadata(value);
      } else {
        entries.push_back(read_entry(name, value));
      }
    }
    std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.offsets; });
    std::uint64_t end = 0;
    for (const Entry& entry : entries) {
      if (entry.offsets[0] != end)
        refuse("'{}' does not start where the one before ends", entry.name);
      end = entry.offsets[1];
      if (end > file_->size() - data_start_) refuse("it is cut off, in '{}'", entry.name);
      Tensor& tensor = contents.tensors[entry.name] =
          uninitialised_tensor(entry.dtype, entry.shape);
      file_->read(data_start_ + entry.offsets[0], tensor.bytes());
    }
    if (data_start_ + end != file_->size()) refuse("it has bytes after its last tensor");
    return contents;
  }

 private:
  struct Entry {
    std::string name;
    DType dtype;
    Shape shape;
    std::array<std::uint64_t, 2> offsets;
  };

  template <typename... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> cause, Values&&... values) const {
    fail<DataError>("{}: {}", path_, fmt::format(cause, std::forward<Values>(values)...));
  }

  Json read_header() {
    std::array<std::uint8_t, length_bytes> field{};
    if (file_->size() < field.size()) refuse("it is too short for a safetensors file");
    file_->read(0, std::as_writable_bytes(std::span(field)));
    const auto length = load_little_endian<std::uint64_t>(field.data());
    if (length > longest_header) refuse("it is no safetensors file");
    data_start_ = length_bytes + length;
    if (data_start_ > file_->size()) refuse("it is cut off, in its header");
    std::string text(length, '\0');
    file_->read(length_bytes, std::as_writable_bytes(std::span(text)));
    Json header = Json::parse(text, nullptr, false);
    if (!header.is_object()) refuse("its header is damaged, or it is no safetensors file");
    return header;
  }

  std::map<std::string, std::string> read_metadata(const Json& json) const {
    if (json.is_null()) return {};
    if (!json.is_object() || !std::ranges::all_of(json, &Json::is_string)) {
      refuse("its metadata is damaged");
    }
    return json;
  }

  /// A list of numbers from 0 to what int64 holds.
  Shape read_counts(const std::string& name, const Json& entry, const char* field) const {
    const auto is_count = [](const Json& item) {
      return item.is_number_unsigned() && item.get<std::int64_t>() >= 0;
    };
    const auto list = entry.find(field);
    if (list == entry.end() || !list->is_array() || !std::ranges::all_of(*list, is_count)) {
      refuse("the {} of '{}' is damaged", field, name);
    }
    return list->get<Shape>();
  }

  Entry read_entry(const std::string& name, const Json& json) const {
    const Shape shape = read_counts(name, json, "shape");
    const Shape offsets = read_counts(name, json, "data_offsets");
    const auto type = json.find("dtype");
    if (type == json.end() || !type->is_string()) refuse("the dtype of '{}' is damaged", name);
    const auto* known = std::ranges::find(stored_types, type->get<std::string>());
    if (known == stored_types.end()) {
      refuse("'{}' is {}, which is not supported; convert it to F32", name,
             type->get<std::string>());
    }
    const auto dtype = static_cast<DType>(known - stored_types.begin());
    try {
      if (offsets.size() == 2 &&
          std::cmp_equal(offsets[1] - offsets[0], byte_count(dtype, shape))) {
        return {name, dtype, shape, {std::uint64_t(offsets[0]), std::uint64_t(offsets[1])}};
      }
    } catch (const UsageError&) {
      refuse("the shape of '{}' is too large", name);
    }
    refuse("the bytes of '{}' do not fit its shape", name);
  }

  std::string path_;
  std::unique_ptr<ByteSource> file_;
  std::uint64_t data_start_ = 0;
};

}  // namespace

void write_safetensors(const Safetensors& contents, AtomicFile& file) {
  // The widest elements first, so that all are aligned for a reader that maps the file.
  std::vector<std::pair<std::string, Tensor>> tensors(contents.tensors.begin(),
                                                      contents.tensors.end());
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return size_of(named.second.dtype()); });
  Json json = {{metadata_key, contents.metadata}};
  std::uint64_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    if (static_cast<std::size_t>(tensor.dtype()) >= stored_types.size()) {
      fail<UsageError>("{}: '{}' is {}, which a checkpoint cannot hold; convert it to float32",
                       file.name(), name, to_string(tensor.dtype()));
    }
    const std::uint64_t begin = std::exchange(end, end + tensor.bytes().size());
    json[name] = {{"dtype", stored_types.at(static_cast<std::size_t>(tensor.dtype()))},
                  {"shape", tensor.shape()},
                  {"data_offsets", {begin, end}}};
  }
  std::string header = std::string(length_bytes, '\0') + json.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  if (header.size() > longest_header) {
    fail<IoError>("{}: cannot write: its text is {} bytes, and safetensors allows {}", file.name(),
                  header.size(), longest_header);
  }
  store_little_endian<std::uint64_t>(header.size() - length_bytes,
                                     reinterpret_cast<std::uint8_t*>(header.data()));

  file.write(0, as_octets(std::as_bytes(std::span(header))));
  std::uint64_t offset = header.size();
  for (const auto& [name, tensor] : tensors) {
    file.write(std::exchange(offset, offset + tensor.bytes().size()), as_octets(tensor.bytes()));
  }
}

Safetensors read_safetensors(const std::filesystem::path& path) {
  return SafetensorsReader(path).read();
}

}  // namespace headrace::detail
