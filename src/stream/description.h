#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "headrace/stream.h"
#include "src/stream/ordering.h"
#include "src/stream/segment.h"
#include "src/stream/shares.h"

namespace headrace::detail {

class Feed;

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
  /// At least one. Without a feed, the first one's gates and steps run as each example is read.
  std::vector<Segment> segments;
  /// The names that profiles give the stages.
  std::vector<std::string> stages{"read", "decode"};
  /// How many operations of each name the pipeline has, with those inside others.
  std::map<std::string, std::uint64_t> occurrences;
  /// The first thing that makes the stream sequential, as in "the generator"; empty if none does.
  std::string sequential_cause;

  /// How the batches are cut after the pipeline.
  Grouping grouping() const;

  /// Begins the segments anew. `forms` says how image files are decoded, where a pipeline has said.
  void start_from(const Schema& stored, std::vector<std::optional<PixelForm>> forms = {});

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
