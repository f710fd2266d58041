#include "tests/datasets/arrow/built_arrays.h"

#include <cerrno>
#include <deque>

#include <gtest/gtest.h>

namespace headrace::testing {
namespace {

std::string int32_bytes(std::size_t number) {
  return buffer_of(std::vector{static_cast<std::int32_t>(number)});
}

std::string bitmap_of(const std::vector<bool>& bits) {
  std::string bytes((bits.size() + 7) / 8, '\0');
  for (std::size_t bit = 0; bit < bits.size(); ++bit) {
    if (bits[bit]) bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | 1 << bit % 8);
  }
  return bytes;
}

Built view_array(const std::string& format, const std::vector<std::string>& cells) {
  constexpr std::size_t gap = 3;
  Built array{format, std::ssize(cells), {"", ""}};
  std::vector<std::int64_t> sizes;
  for (const std::string& cell : cells) {
    array.buffers[1] += int32_bytes(cell.size());
    if (cell.size() <= 12) {
      array.buffers[1] += cell + std::string(12 - cell.size(), '\0');
      continue;
    }
    array.buffers[1] += cell.substr(0, 4) + int32_bytes(sizes.size()) + int32_bytes(gap);
    sizes.push_back(std::ssize(array.buffers.emplace_back(std::string(gap, '#') + cell)));
  }
  array.buffers.push_back(buffer_of(sizes));
  return array;
}

template <typename Struct>
void count_release(Struct* released) {
  --static_cast<Producer*>(released->private_data)->live;
  released->release = nullptr;
}

template <typename Struct>
void refuse_release(Struct* /*child*/) {
  ADD_FAILURE() << "only its parent may release a child";
}

}  // namespace

Built Built::called(std::string new_name) const {
  Built array = *this;
  array.name = std::move(new_name);
  return array;
}

Built Built::sliced(std::int64_t first, std::int64_t count) const {
  Built array = *this;
  array.offset += first;
  array.length = count;
  return array;
}

Built Built::with_nulls(const std::vector<int>& places) const {
  std::vector<bool> is_valid(offset + length, true);
  for (const int place : places) is_valid[offset + place] = false;
  Built array = *this;
  array.buffers[0] = bitmap_of(is_valid);
  array.null_count = -1;
  return array;
}

Built Built::with_metadata(const std::vector<std::pair<std::string, std::string>>& pairs) const {
  Built array = *this;
  array.metadata = int32_bytes(pairs.size());
  for (const auto& [key, value] : pairs) {
    array.metadata.append(int32_bytes(key.size())).append(key);
    array.metadata.append(int32_bytes(value.size())).append(value);
  }
  return array;
}

Built flag_array(const std::vector<bool>& flags) {
  return {"b", std::ssize(flags), {"", bitmap_of(flags)}};
}

Built string_array(const std::string& format, const std::vector<std::string>& cells) {
  if (format[0] == 'v') return view_array(format, cells);
  std::vector<std::int64_t> offsets = {0};
  std::string bytes;
  for (const std::string& cell : cells) offsets.push_back(std::ssize(bytes += cell));
  const std::vector<std::int32_t> narrow(offsets.begin(), offsets.end());
  const bool is_large = format == "U" || format == "Z";
  return {
      format, std::ssize(cells), {"", is_large ? buffer_of(offsets) : buffer_of(narrow), bytes}};
}

Built list_array(const std::vector<std::int32_t>& offsets, Built elements) {
  return {"+l", std::ssize(offsets) - 1, {"", buffer_of(offsets)}, {std::move(elements)}};
}

Built fixed_list_array(int width, Built elements) {
  return {"+w:" + std::to_string(width), elements.length / width, {""}, {std::move(elements)}};
}

Built dictionary_array(const std::vector<std::int8_t>& indices, Built values) {
  Built array = plain_array("c", indices);
  array.dictionary = {std::move(values)};
  return array;
}

Built struct_array(std::vector<Built> members) {
  return {"+s", members[0].length, {""}, std::move(members)};
}

struct Producer::Nodes {
  std::deque<ArrowSchema> schemas;
  std::deque<ArrowArray> arrays;
  std::deque<std::vector<ArrowSchema*>> schema_lists;
  std::deque<std::vector<ArrowArray*>> array_lists;
  std::deque<std::vector<const void*>> buffer_lists;

  ArrowSchema* schema_of(const Built& built) {
    std::vector<ArrowSchema*>& children = schema_lists.emplace_back();
    for (const Built& child : built.children) children.push_back(schema_of(child));
    ArrowSchema* values = built.dictionary.empty() ? nullptr : schema_of(built.dictionary[0]);
    const char* metadata = built.metadata.empty() ? nullptr : built.metadata.data();
    return &schemas.emplace_back(ArrowSchema{built.format.c_str(), built.name.c_str(), metadata,
                                             built.flags, std::ssize(children), children.data(),
                                             values, refuse_release<ArrowSchema>, nullptr});
  }

  ArrowArray* array_of(const Built& built) {
    std::vector<ArrowArray*>& children = array_lists.emplace_back();
    for (const Built& child : built.children) children.push_back(array_of(child));
    std::vector<const void*>& buffers = buffer_lists.emplace_back();
    for (const std::string& bytes : built.buffers) {
      buffers.push_back(bytes.empty() ? nullptr : bytes.data());
    }
    ArrowArray* values = built.dictionary.empty() ? nullptr : array_of(built.dictionary[0]);
    return &arrays.emplace_back(ArrowArray{
        built.length, built.null_count, built.offset, std::ssize(buffers), std::ssize(children),
        buffers.data(), children.data(), values, refuse_release<ArrowArray>, nullptr});
  }
};

Producer::Producer(std::vector<Built> its_batches)
    : batches(std::move(its_batches)), nodes_(std::make_unique<Nodes>()) {}

Producer::~Producer() {
  EXPECT_EQ(live, 0) << "each struct must be released exactly once";
}

ArrowSchema Producer::schema() {
  ++live;
  ArrowSchema top = *nodes_->schema_of(batches[0]);
  top.release = count_release<ArrowSchema>;
  top.private_data = this;
  return top;
}

ArrowArray Producer::array(std::size_t batch) {
  ++live;
  ArrowArray top = *nodes_->array_of(batches[batch]);
  top.release = count_release<ArrowArray>;
  top.private_data = this;
  return top;
}

ArrowArrayStream Producer::stream() {
  ++live;
  next_batch_ = 0;
  const auto get_schema = [](ArrowArrayStream* stream, ArrowSchema* out) {
    *out = static_cast<Producer*>(stream->private_data)->schema();
    return 0;
  };
  const auto get_next = [](ArrowArrayStream* stream, ArrowArray* out) {
    Producer& self = *static_cast<Producer*>(stream->private_data);
    if (self.next_batch_ == self.failing_batch) return EIO;
    *out = self.next_batch_ < self.batches.size() ? self.array(self.next_batch_++) : ArrowArray{};
    return 0;
  };
  const auto get_last_error = [](ArrowArrayStream* /*stream*/) { return "the query failed"; };
  return {get_schema, get_next, get_last_error, count_release<ArrowArrayStream>, this};
}

Dataset Producer::open(const OpenOptions& options, const ArrowOptions& arrow,
                       const ArrowPart& part) {
  ArrowArrayStream given = stream();
  return ArrowDataset(&given, options, arrow, part);
}

}  // namespace headrace::testing
