#pragma once

#include <map>
#include <memory>
#include <optional>

#include "src/stream/description.h"
#include "src/stream/example_operations.h"

namespace headrace::detail {

/// Turns operations on examples into a segment's steps, and keeps its schema up to date. What does
/// not fit is a `UsageError`. Sources are given by their indices in that schema.
class Placer {
 public:
  /// It adds to the stream's last segment.
  explicit Placer(StreamDescription& stream) : stream_(stream), segment_(stream.segments.back()) {}

  /// Counts an operation, and gives a step for it that has no action or slot yet.
  PlacedStep begin(const std::shared_ptr<const Operation>& operation);

  /// False if the operation is of a kind that needs more than one example.
  bool place(const PlacedStep& begun);

  /// Makes the stored boxes and points float32, and the boxes two corners in pixels.
  void convert_stored_coordinates();

 private:
  // In place_steps.cpp.
  void place_step(const PlacedStep& begun);
  void apply_to(std::size_t source, PlacedStep placed);
  void restore_padding(std::size_t source, PlacedStep step);
  void bring_channels_first(std::size_t source, PlacedStep step);
  void place_example_step(PlacedStep step);
  void choose_sources(const SourceChoice& choice);

  /// Adds a step that makes a source into `output`, and returns its number.
  std::size_t add(PlacedStep step, std::size_t source, SourceSpec output);

  // In place_geometry.cpp.
  void place_geometry(const PlacedStep& begun);
  SlotSpec boxes_of(std::span<const std::size_t> images, const Operation& step);
  void take_as_mask(std::size_t source);
  std::size_t move_picture(std::size_t source, SourceKind kind, PlacedStep placed);
  void move_coordinates(std::size_t source, PlacedStep step);
  void convert_coordinates(std::size_t source, BoxFormat format, PlacedStep step);

  // In place_branches.cpp.
  void place_nested(const Pipeline& pipeline, const Operation& outer);
  void place_choice(PlacedStep step);
  void place_views(const PlacedStep& begun);

  SourceSpec& spec(std::size_t source) { return segment_.schema.sources[source]; }
  SourceHistory& history(std::size_t source) { return segment_.histories[source]; }
  std::size_t source_count() const { return segment_.histories.size(); }
  std::size_t index_of(const SourceSpec& source) const {
    return &source - segment_.schema.sources.data();
  }

  StreamDescription& stream_;
  Segment& segment_;
  std::optional<Branch> branch_;
  /// An operation that is in several views is one stage of the profile.
  std::map<const Operation*, std::size_t> stages_;
};

}  // namespace headrace::detail
