#include "src/loader/state/fingerprint.h"

#include <algorithm>
#include <limits>

#include "src/base/random/hash.h"
#include "src/plan/read_example.h"
#include "src/stream/failure.h"
#include "src/system/threads/interruption.h"

namespace headrace::detail {
namespace {

class SampleHash {
 public:
  explicit SampleHash(const Reader& reader) : reader_(reader), value_(reader.size()) {
    const Schema& schema = reader.schema();
    for (const std::string& name : schema.classes) add(name);
    for (const std::size_t index : spread(4096)) add(reader.key(index));
    for (std::size_t source = 0; source < schema.sources.size(); ++source) {
      const SourceSpec& spec = schema.sources[source];
      add(spec.name);
      const bool is_label = spec.name == "targets" && spec.shape.size() < 2;
      add_source(source, spread(is_label ? 64 : 3));
    }
  }

  std::uint64_t value() const { return value_; }

 private:
  /// Up to `most` indices, spread evenly from the first example to the last.
  std::vector<std::size_t> spread(std::size_t most) const {
    const std::size_t last = reader_.size() - 1;
    std::vector<std::size_t> indices(std::min(most, reader_.size()));
    const std::size_t gaps = indices.size() - 1;
    for (std::size_t i = 1; i <= gaps; ++i) indices[i] = last / gaps * i + last % gaps * i / gaps;
    return indices;
  }

  void add(std::string_view text) { value_ = hash_bytes(std::as_bytes(std::span(text)), value_); }

  /// Kinds play no part, so that a state outlasts a declaration.
  void add_source(std::size_t source, const std::vector<std::size_t>& indices) {
    DType dtype = reader_.schema().sources[source].dtype;
    std::vector<std::optional<Tensor>> samples;
    for (const std::size_t index : indices) {
      if (samples.emplace_back(sample(index, source))) dtype = samples.back()->dtype();
    }
    add(to_string(dtype));
    for (const std::optional<Tensor>& values : samples) {
      if (values) {
        value_ = hash_bytes(values->bytes(), value_);
      } else {
        add("bad");
      }
    }
  }

  /// Nothing for a bad example.
  std::optional<Tensor> sample(std::size_t index, std::size_t source) const {
    try {
      return read_plain_source(reader_, index, source);
    } catch (const std::exception&) {
      const Failure failure = current_failure(reader_, index);
      if (!failure.bad) std::rethrow_exception(failure.error);
      return std::nullopt;
    }
  }

  const Reader& reader_;
  std::uint64_t value_;
};

/// Nothing for a source that storage would have to be asked for, or that holds image files.
std::optional<std::uint64_t> hash_of_all(const Reader& reader, std::size_t source) {
  const SourceSpec& spec = reader.schema().sources[source];
  // A large table's rows are in a local file, but its labels are too important to pass over.
  const bool is_tables_target = spec.name == "targets" && reader.table(0) != nullptr;
  if (!reader.is_in_memory(source) && !is_tables_target) return std::nullopt;
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  std::uint64_t hash = 0;
  for (std::size_t index = 0; index < reader.size(); ++index) {
    if (index % 1024 == 0) check_for_interruption();
    try {
      const Record record = reader.fetch_whole(index, source, scratch);
      const auto* array = std::get_if<ArrayRecord>(&record);
      if (array == nullptr) return std::nullopt;
      hash = hash_bytes({array->data, array->elements() * size_of(spec.dtype)}, hash);
    } catch (const std::exception&) {
      const Failure failure = current_failure(reader, index);
      if (!failure.bad) std::rethrow_exception(failure.error);
      hash = hash_bytes({}, hash);
    }
    scratch.reset();
  }
  return hash;
}

}  // namespace

Fingerprint fingerprint(const Reader& reader) {
  Fingerprint result{SampleHash(reader).value()};
  for (std::size_t source = 0; source < reader.schema().sources.size(); ++source) {
    result.sources.push_back(hash_of_all(reader, source));
  }
  return result;
}

}  // namespace headrace::detail
