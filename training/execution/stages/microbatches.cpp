#include "training/execution/stages/microbatches.h"

#include <algorithm>

namespace headrace::detail {

void Microbatches::cut(const BatchView& batch, std::size_t most) {
  examples_ = batch.examples;
  count_ = std::min(most, examples_);
  if (count_ > parts_.size()) parts_.resize(count_);
  offsets_.clear();
  // The parts point into it, so it must not move as it fills.
  offsets_.reserve(batch.inputs.size() * (examples_ + count_));
  for (std::size_t part = 0; part < count_; ++part) {
    BatchView& view = parts_[part];
    view.examples = first_example(part + 1) - first_example(part);
    view.targets = part_of(batch.targets, part);
    view.inputs.clear();
    for (const SourceView& input : batch.inputs) view.inputs.push_back(part_of(input, part));
  }
}

SourceView Microbatches::part_of(const SourceView& source, std::size_t part) {
  const std::size_t first = first_example(part);
  const std::size_t end = first_example(part + 1);
  const auto elements = [&](auto all) {
    if (all.empty()) return all;
    if (source.offsets.empty()) {
      const std::size_t length = all.size() / examples_;
      return all.subspan(first * length, (end - first) * length);
    }
    return all.first(source.offsets[end]).subspan(source.offsets[first]);
  };
  SourceView view = source;
  view.values = elements(source.values);
  view.ids = elements(source.ids);
  view.as_bytes.bytes = elements(source.as_bytes.bytes);
  if (source.offsets.empty()) return view;
  for (std::size_t example = first; example <= end; ++example) {
    offsets_.push_back(source.offsets[example] - source.offsets[first]);
  }
  view.offsets = std::span(offsets_).last(end - first + 1);
  return view;
}

}  // namespace headrace::detail
