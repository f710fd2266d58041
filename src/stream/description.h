#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "headrace/stream.h"
#include "src/stream/ordering.h"
#include "src/stream/shares.h"
#include "src/stream/step.h"

namespace headrace::detail {

class Feed;

/// A step at its place in one source's chain.
struct PlacedStep {
  std::shared_ptr<const Step> step;
  std::uint64_t occurrence = 0;
  SourceSpec input;
  SourceSpec output;
  /// Its number in `StreamDescription::stages`.
  std::size_t stage = 0;
};

/// What is made of one of a segment's input sources.
struct Chain {
  /// The result's.
  std::string name;
  std::size_t source = 0;
  SourceSpec input;
  std::vector<PlacedStep> steps{};
};

/// A gate has its own copies of the chains so far, so that the steps before and after it still
/// fuse.
struct PlacedGate {
  std::shared_ptr<const Gate> gate;
  std::vector<Chain> chains;
  std::size_t stage = 0;
};

struct PlacedBatchStep {
  std::shared_ptr<const BatchStep> step;
  std::uint64_t occurrence = 0;
  Schema output;
  std::size_t stage = 0;
};

/// A stretch of the pipeline, with its parts in the order in which they run. Regrouping can wait
/// until after the steps that follow it, because their draws go by an example's position.
struct Segment {
  explicit Segment(const Schema& input);

  std::vector<PlacedGate> gates;
  /// One for each source of `schema`.
  std::vector<Chain> chains;
  /// After the chains.
  Schema schema;
  std::optional<Grouping> regrouping;
  std::optional<PlacedBatchStep> batch_step;

  /// After the regrouping, which undoes padding.
  Schema regrouped_schema() const;
};

/// What stands behind a `DataStream`.
struct StreamDescription {
  StreamDescription(std::shared_ptr<const Reader> data, std::shared_ptr<const Ordering> order,
                    const StreamOptions& chosen);

  std::shared_ptr<const Reader> reader;
  std::shared_ptr<const Ordering> ordering;
  StreamOptions options;
  /// The scheme's batches; none with a feed.
  Shares shares;
  /// Where the examples come from, if not from the reader.
  std::shared_ptr<const Feed> feed;
  Pipeline pipeline;
  /// After the pipeline.
  Schema schema;
  /// At least one. Without a feed, the first one's gates and chains run as each example is read.
  std::vector<Segment> segments;
  /// The names that profiles give the stages.
  std::vector<std::string> stages{"read", "decode"};
  /// The first thing that makes the stream sequential, as in "the generator"; empty if none does.
  std::string sequential_cause;

  /// How the batches are cut after the pipeline.
  Grouping grouping() const;

  /// Throws `UsageError` if it does not fit.
  void append(const Transformer& transformer);

  void become_sequential(std::string_view cause);

  /// Throws `UsageError` for a sequential stream, which `lacks`, as in "has no length".
  void require_length(std::string_view operation, std::string_view lacks) const;

  /// The examples in an epoch for all ranks, before any are dropped or padded.
  std::size_t epoch_size() const { return ordering->epoch_size(reader->size()); }

  /// Writes which examples stand from `first_position` on; past its end, the epoch repeats.
  void find_examples(std::uint64_t epoch, std::size_t first_position,
                     std::span<std::size_t> indices) const;
};

}  // namespace headrace::detail
