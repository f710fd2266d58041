#include "src/loader/state/fingerprint.h"

#include <algorithm>

#include "src/base/random/hash.h"
#include "src/plan/read_example.h"
#include "src/stream/failure.h"

namespace headrace::detail {
namespace {

class Fingerprint {
 public:
  explicit Fingerprint(const Reader& reader) : reader_(reader), value_(reader.size()) {
    const Schema& schema = reader.schema();
    for (const std::string& name : schema.classes) add(name);
    for (const std::size_t index : spread(4096)) add(reader.key(index));
    for (std::size_t source = 0; source < schema.sources.size(); ++source) {
      const SourceSpec& spec = schema.sources[source];
      add(spec.name);
      add(to_string(spec.dtype));
      const bool is_label = spec.name == "targets" && spec.shape.size() < 2;
      for (const std::size_t index : spread(is_label ? 64 : 3)) add_values(index, source);
    }
  }

  std::uint64_t value() const { return value_; }

 private:
  /// Evenly, from the first example to the last.
  std::vector<std::size_t> spread(std::size_t most) const {
    const std::size_t last = reader_.size() - 1;
    std::vector<std::size_t> indices(std::min(most, reader_.size()));
    const std::size_t gaps = indices.size() - 1;
    for (std::size_t i = 1; i <= gaps; ++i) indices[i] = last / gaps * i + last % gaps * i / gaps;
    return indices;
  }

  void add(std::string_view text) { value_ = hash_bytes(std::as_bytes(std::span(text)), value_); }

  void add_values(std::size_t index, std::size_t source) {
    try {
      value_ = hash_bytes(read_source(reader_, index, source).bytes(), value_);
    } catch (const std::exception&) {
      const Failure failure = current_failure(reader_, index);
      if (!failure.bad) std::rethrow_exception(failure.error);
      add("bad");
    }
  }

  const Reader& reader_;
  std::uint64_t value_;
};

}  // namespace

std::uint64_t fingerprint(const Reader& reader) {
  return Fingerprint(reader).value();
}

}  // namespace headrace::detail
