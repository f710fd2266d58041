#pragma once

// Arrow's arrays, laid out by hand.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "headrace/arrow.h"

namespace headrace::testing {

/// An array and its field. An empty buffer is exported as a null pointer.
struct Built {
  std::string format;
  std::int64_t length = 0;
  std::vector<std::string> buffers{""};
  std::vector<Built> children{};
  /// None or one.
  std::vector<Built> dictionary{};
  std::string name{};
  std::string metadata{};
  std::int64_t offset = 0;
  std::int64_t null_count = 0;
  std::int64_t flags = 0;

  Built called(std::string new_name) const;
  Built sliced(std::int64_t first, std::int64_t count) const;

  /// It leaves the nulls uncounted, as a producer may.
  Built with_nulls(const std::vector<int>& places) const;
  Built with_metadata(const std::vector<std::pair<std::string, std::string>>& pairs) const;
};

template <typename T>
std::string buffer_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <typename T>
Built plain_array(std::string format, const std::vector<T>& values) {
  return {std::move(format), std::ssize(values), {"", buffer_of(values)}};
}

Built flag_array(const std::vector<bool>& flags);

/// Text or bytes, with offsets of either size or as views, each long one in a buffer of its own.
Built string_array(const std::string& format, const std::vector<std::string>& cells);

Built list_array(const std::vector<std::int32_t>& offsets, Built elements);
Built fixed_list_array(int width, Built elements);
Built dictionary_array(const std::vector<std::int8_t>& indices, Built values);
Built struct_array(std::vector<Built> members);

/// Exports batches, and counts what it has handed out and what has been released. It must outlive
/// all of that.
class Producer {
 public:
  explicit Producer(std::vector<Built> batches);
  ~Producer();

  ArrowSchema schema();
  ArrowArray array(std::size_t batch);
  ArrowArrayStream stream();

  Dataset open(const OpenOptions& options = {}, const ArrowOptions& arrow = {},
               const ArrowPart& part = {});

  std::vector<Built> batches;
  /// The stream fails in place of giving this batch.
  std::optional<std::size_t> failing_batch;
  /// Structs that have been handed out, less the calls to release them.
  int live = 0;

 private:
  struct Nodes;
  std::unique_ptr<Nodes> nodes_;
  std::size_t next_batch_ = 0;
};

}  // namespace headrace::testing
