#include "src/plan/source_loader.h"

#include <algorithm>

#include "headrace/literals.h"
#include "src/base/core/elements.h"
#include "src/image/bad_image.h"
#include "src/stream/records.h"

namespace headrace::detail {
namespace {

/// The deterministic steps at the front, up to the last that moves pixels. Per-pixel steps after
/// that are nearly free to repeat, and would make bytes into floats four times their size.
std::size_t prefix_length(std::span<const PlacedStep> chain) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < chain.size() && chain[i].step->is_deterministic(); ++i) {
    if (dynamic_cast<const GeometricStep*>(chain[i].step.get()) != nullptr) length = i + 1;
  }
  return length;
}

/// An empty prefix's result is the decoded image, which such a chain would not resample the same.
bool must_stay_encoded(std::span<const PlacedStep> chain) {
  const auto* first =
      chain.empty() ? nullptr : dynamic_cast<const GeometricStep*>(chain[0].step.get());
  return first != nullptr && first->reduces_decoding() && !first->is_deterministic();
}

/// Beyond this, making all of a prefix's result could cost far more than the window that is wanted.
constexpr std::size_t largest_prefix_result = 8_MiB;

/// In scratch memory. Nothing if it is too large, or bad: only the whole plan can tell which.
std::optional<ArrayRecord> try_prefix(const SourcePlan& prefix, const Record& record,
                                      const PlacedExample& example, Workspace& workspace) {
  ArrayRecord result;
  try {
    prefix.run(record, example, workspace, [&](const Shape& shape) {
      const std::size_t bytes = byte_count(prefix.output().dtype, shape);
      if (bytes > largest_prefix_result) throw BadImage("it is too large to keep");
      const auto lengths = workspace.scratch.allocate<std::int64_t>(shape.size());
      std::ranges::copy(shape, lengths.begin());
      std::byte* data = workspace.scratch.allocate<std::byte>(bytes).data();
      result = {data, lengths};
      return data;
    });
  } catch (const BadImage&) {
    return std::nullopt;
  }
  return result;
}

}  // namespace

SourceLoader::SourceLoader(const Reader& reader, const Chain& chain, Cache& cache)
    : source_(chain.source),
      stored_element_size_(size_of(chain.input.dtype)),
      whole_(chain.input, chain.steps, NextRead::later) {
  const std::span<const PlacedStep> steps = chain.steps;
  const std::size_t length = prefix_length(steps);
  if (length > 0) last_of_prefix_ = &steps[length - 1];
  if (length > 0 || !reader.is_in_memory(source_)) shelf_ = cache.add_shelf();
  if (shelf_ == nullptr || must_stay_encoded(steps)) return;
  prefix_.emplace(chain.input, steps.first(length));
  suffix_.emplace(prefix_->output(), steps.subspan(length), NextRead::later);
}

void SourceLoader::fetch(const PlacedExample& example, const Fetch& fetch, Loaded& loaded) const {
  using From = Loaded::From;
  if (shelf_ == nullptr) {
    loaded.from = From::reader;
  } else if (const CacheEntry* entry = shelf_->find(example.index)) {
    loaded = {entry->record, From::cache, entry->is_prefix_result};
    return;
  } else {
    loaded.from = shelf_->has_room() ? From::reader_for_cache : From::reader_past_cache;
  }
  loaded.is_prefix_result = false;
  loaded.record = example.reader.fetch(example.index, source_, fetch);
}

Window SourceLoader::window_for(const Loaded& loaded, Size stored, int orientation,
                                const PlacedExample& example, Route& route) const {
  if (loaded.from == Loaded::From::reader_for_cache) return Window::whole(stored);
  return whole_.window_for(stored, orientation, example, route);
}

void SourceLoader::run(const Loaded& loaded, const PlacedExample& example, Workspace& workspace,
                       Destination destination) const {
  if (loaded.from == Loaded::From::reader_for_cache) {
    return fill_and_run(loaded.record, example, workspace, destination);
  }
  (loaded.is_prefix_result ? *suffix_ : whole_).run(loaded.record, example, workspace, destination);
}

void SourceLoader::fill_and_run(const Record& record, const PlacedExample& example,
                                Workspace& workspace, Destination destination) const {
  const bool wants_prefix = prefix_ && (shelf_->wants_samples() || shelf_->prefers_prefix());
  if (const auto result =
          wants_prefix ? try_prefix(*prefix_, record, example, workspace) : std::nullopt) {
    const std::size_t element_size = size_of(prefix_->output().dtype);
    if (shelf_->wants_samples()) {
      shelf_->add_sample(bytes_to_keep(record, stored_element_size_),
                         bytes_to_keep(*result, element_size));
    }
    if (shelf_->prefers_prefix()) {
      shelf_->keep(example.index, {*result, true}, element_size);
      return suffix_->run(*result, example, workspace, destination);
    }
  }
  const Record stored = indexed_if_possible(record, workspace.scratch);
  // Running first keeps what is bad out of the cache.
  whole_.run(stored, example, workspace, destination);
  if (!example.reader.is_in_memory(source_))
    shelf_->keep(example.index, {stored}, stored_element_size_);
}

std::optional<ByteTable> SourceLoader::take_table() {
  if (suffix_ && SourcePlan(*suffix_).take_table() != SourcePlan(whole_).take_table()) {
    return std::nullopt;
  }
  if (suffix_) suffix_->take_table();
  return whole_.take_table();
}

std::string SourceLoader::describe() const {
  const std::string name = whole_.output().name + ": ";
  if (shelf_ == nullptr) return name + whole_.describe();
  if (!shelf_->prefers_prefix()) return name + "cache, then " + whole_.describe();
  return name + prefix_->describe() + ", then cache, then " + suffix_->describe();
}

}  // namespace headrace::detail
