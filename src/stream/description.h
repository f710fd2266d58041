#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "headrace/pipeline.h"
#include "src/stream/ordering.h"
#include "src/stream/step.h"

namespace headrace::detail {

/// A step at its place in one source's chain.
struct PlacedStep {
  std::shared_ptr<const Step> step;
  std::uint64_t occurrence = 0;
  SourceSpec input;
  SourceSpec output;
  /// Its number in `StreamDescription::stages`.
  std::size_t stage = 0;
};

/// What stands behind a `DataStream`.
struct StreamDescription {
  std::shared_ptr<const Reader> reader;
  std::shared_ptr<const Ordering> ordering;
  std::uint64_t seed = 0;
  Pipeline pipeline{};
  /// After the pipeline.
  Schema schema{};
  /// For each source, the steps that change it.
  std::vector<std::vector<PlacedStep>> chains{};
  /// The names that profiles give the stages.
  std::vector<std::string> stages{"read", "decode"};

  std::size_t batch_size() const { return ordering->batch_size(); }
  std::size_t examples_per_epoch() const { return ordering->examples_per_epoch(reader->size()); }

  std::size_t batches_per_epoch() const {
    return examples_per_epoch() == 0 ? 0 : (examples_per_epoch() - 1) / batch_size() + 1;
  }

  /// Writes which examples stand from `first_position` on.
  void find_examples(std::uint64_t epoch, std::size_t first_position,
                     std::span<std::size_t> indices) const {
    ordering->fill({reader->size(), seed, epoch}, first_position, indices);
  }

  std::vector<std::string> keys(std::uint64_t epoch, std::size_t first_position,
                                std::size_t count) const;
};

}  // namespace headrace::detail
