// Pairs of examples are drawn from within blocks. In shuffled data the two of a pair differ as
// often as any two examples do, and in sorted data hardly ever.

#include "src/stream/neighbours.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include "src/base/core/elements.h"
#include "src/base/random/hash.h"
#include "src/base/random/permutation.h"
#include "src/stream/failure.h"
#include "src/system/threads/interruption.h"

namespace headrace::detail {
namespace {

struct SampledLabel {
  std::uint64_t hash;
  /// For a label that is one real number.
  double value;
};

/// The two of each pair in turn, from blocks that are spread evenly. No example comes twice.
std::vector<std::size_t> draw_pairs(std::size_t size, std::size_t block_size,
                                    std::size_t most_pairs) {
  const std::size_t blocks = size / block_size;
  const std::size_t used = std::min(blocks, most_pairs);
  std::vector<std::size_t> indices;
  for (std::size_t number = 0; number < used; ++number) {
    const std::size_t block = blocks / used * number + blocks % used * number / used;
    const Permutation order(block_size, Random(0, "neighbours", {.position = block}));
    const std::size_t pairs = std::min(most_pairs / used, block_size / 2);
    for (std::size_t place = 0; place < 2 * pairs; ++place) {
      indices.push_back(block * block_size + order(place));
    }
  }
  return indices;
}

/// Nothing for a bad example.
std::optional<SampledLabel> read_label(const Reader& reader, std::size_t index, std::size_t source,
                                       Scratch& scratch) {
  const DType dtype = reader.schema().sources[source].dtype;
  scratch.reset();
  try {
    const auto array = std::get<ArrayRecord>(reader.fetch_whole(index, source, scratch));
    const std::span bytes(array.data, array.elements() * size_of(dtype));
    const double first = visit_dtype(dtype, [&](auto element) {
      if (!bytes.empty()) std::memcpy(static_cast<void*>(&element), bytes.data(), sizeof element);
      return static_cast<double>(element);
    });
    return SampledLabel{hash_bytes(bytes), std::isnan(first) ? 0 : first};
  } catch (const std::exception&) {
    const Failure failure = current_failure(reader, index);
    if (!failure.bad) std::rethrow_exception(failure.error);
    return std::nullopt;
  }
}

std::vector<SampledLabel> read_pairs(const Reader& reader, std::size_t source,
                                     std::size_t block_size) {
  // A read from storage may take milliseconds. More pairs show a rarer class.
  const std::size_t most_pairs = reader.is_in_memory(source) ? 32'768 : 256;
  const std::vector<std::size_t> indices = draw_pairs(reader.size(), block_size, most_pairs);
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  std::vector<SampledLabel> labels;
  for (std::size_t place = 0; place < indices.size(); place += 2) {
    check_for_interruption();
    const auto one = read_label(reader, indices[place], source, scratch);
    const auto other = read_label(reader, indices[place + 1], source, scratch);
    if (one && other) labels.insert(labels.end(), {*one, *other});
  }
  return labels;
}

template <typename ClassOf>
bool pairs_are_alike(const std::vector<SampledLabel>& labels, const ClassOf& class_of) {
  std::map<std::uint64_t, double> counts;
  double differing = 0;
  for (std::size_t place = 0; place < labels.size(); ++place) {
    ++counts[class_of(labels[place])];
    if (place % 2 == 1 && class_of(labels[place]) != class_of(labels[place - 1])) ++differing;
  }
  const auto total = static_cast<double>(labels.size());
  double expected = 0;
  for (const auto& [label, count] : counts) expected += count / 2 * (total - count) / (total - 1);
  // Shuffled data falls six deviations short less than once in ten million times.
  return expected - differing > std::max(expected / 10, 6 * std::sqrt(expected));
}

bool is_sorted_by(const Reader& reader, std::size_t source, std::size_t block_size) {
  const std::vector<SampledLabel> labels = read_pairs(reader, source, block_size);
  if (pairs_are_alike(labels, [](const SampledLabel& label) { return label.hash; })) return true;
  const SourceSpec& spec = reader.schema().sources[source];
  if (labels.empty() || !is_floating(spec.dtype) || element_count(spec.shape) != 1) return false;
  // No two real numbers need be equal, so their classes are the lower and the upper half.
  std::vector<SampledLabel> ranked = labels;
  const auto median = ranked.begin() + std::ssize(ranked) / 2;
  std::ranges::nth_element(ranked, median, {}, &SampledLabel::value);
  return pairs_are_alike(labels,
                         [&](const SampledLabel& label) { return label.value < median->value; });
}

}  // namespace

const SourceSpec* find_sorted_label(const Reader& reader, std::size_t block_size) {
  const std::vector<SourceSpec>& sources = reader.schema().sources;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const SourceSpec& spec = sources[source];
    const bool is_label = spec.kind == SourceKind::label || spec.name == "targets";
    if (!is_label || spec.shape.size() > 1 || !spec.has_fixed_shape()) continue;
    if (is_sorted_by(reader, source, block_size)) return &spec;
  }
  return nullptr;
}

}  // namespace headrace::detail
