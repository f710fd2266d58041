#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/random.h"
#include "headrace/schema.h"
#include "src/base/core/bytes.h"
#include "src/image/coordinates.h"
#include "src/image/route.h"
#include "src/stream/operation.h"
#include "src/stream/reader.h"

namespace headrace::detail {

/// One example, at one place in a run.
struct PlacedExample {
  const Reader& reader;
  std::size_t index;
  std::uint64_t seed;
  std::uint64_t epoch;
  std::uint64_t position;
  const std::stop_token& stop;

  std::string origin() const { return reader.origin(index); }
};

/// An operation's draws for one example. They go by its name, not by its place in the pipeline.
Random draws_for(const Operation& operation, const PlacedExample& example,
                 std::uint64_t occurrence);

/// One step's work on one example.
struct StepCall {
  const PlacedExample& example;
  /// How many steps of the same name come before this one in the pipeline.
  std::uint64_t occurrence;
  /// The source that it works on, with the kind that the step takes it for.
  const SourceSpec& source;
  /// The image's boxes, for a step that `needs_boxes`.
  std::span<const Box> boxes{};
};

/// An operation on one source of one example. It needs only its plain form, `apply`, which defines
/// its result; the kinds below tell the planner more, so that it can fuse them.
class Step : public Operation {
 public:
  /// What a step does to values, from least to most.
  enum class Effect {
    /// They may move, or take another type.
    keeps_values,
    /// They change, but 255 is still white.
    recolors,
    rescales,
    /// Nothing is known, as of a user's function.
    anything
  };

  using Operation::Operation;

  /// The indices of the sources that the step changes. Throws `UsageError`.
  virtual std::vector<std::size_t> select(const Schema& schema) const;

  /// What the step makes of a source. Throws `UsageError` if it cannot take it.
  virtual SourceSpec output(SourceSpec input) const = 0;

  /// The plain form, on a whole tensor that it may change.
  virtual Tensor apply(Tensor input, const StepCall& call) const = 0;

  /// Whether its draws leave this example as it is. The steps around it then stay in one pass.
  virtual bool skips(const StepCall& /*call*/) const { return false; }

  /// Whether it gives an example the same result in every epoch, so that a cache may keep that.
  virtual bool is_deterministic() const { return false; }

  virtual Effect effect() const { return Effect::anything; }

  /// Whether it needs an image's channels to come first.
  virtual bool looks_at_channels() const { return false; }

  /// Throws `UsageError` if it makes no sense for a source whose values are from 0 to 255.
  virtual void check_for_bytes(const SourceSpec& /*input*/) const {}

 protected:
  Random random(const StepCall& call) const {
    return draws_for(*this, call.example, call.occurrence);
  }
};

/// A step for images: (channel, height, width) or (height, width).
class ImageStep : public Step {
 public:
  using Step::Step;

  std::vector<std::size_t> select(const Schema& schema) const override;
  SourceSpec output(SourceSpec input) const override;
  Effect effect() const override { return Effect::recolors; }
  bool looks_at_channels() const final { return true; }

 protected:
  /// The result's shape; axes may be `varying`. Throws `UsageError`, or `BadImage` for a fault that
  /// every image of the source would have.
  virtual Shape output_shape(const SourceSpec& image) const = 0;
};

/// A step that moves pixels, and can say how from the image's size alone.
class GeometricStep : public ImageStep {
 public:
  template <typename Options>
  GeometricStep(std::string name, const Options& options, Resample filter = Resample::nearest)
      : ImageStep(std::move(name), options.which_sources), masks_(options.masks), filter_(filter) {}

  /// The sources that it takes as images. What belongs to those follows them.
  std::vector<std::size_t> select(const Schema& schema) const final;

  /// The sources that it was told are masks. Throws `UsageError`.
  std::vector<std::size_t> named_masks(const Schema& schema) const;

  bool names_masks() const final { return !masks_.empty(); }
  bool arranges_all_images() const final { return which_sources().empty(); }

  Tensor apply(Tensor input, const StepCall& call) const final;

  /// Draws what it needs, and adds its moves to the route. Throws `DataError`.
  virtual void extend(Route& route, const StepCall& call) const = 0;

  /// One of an image's moves, as its mask or its depth map makes it.
  Move for_map(Move move, const SourceSpec& map) const;

  /// Whether each pixel of its result is one of the source's, so that a function of their values
  /// can be moved past it.
  virtual bool keeps_values(const SourceSpec& source) const {
    return filter_for(source) == Resample::nearest;
  }

  /// Whether it lets a JPEG be decoded at a reduced scale, and so must be given it undecoded.
  virtual bool reduces_decoding() const { return false; }

  /// Whether some of the image may be left out of its result.
  virtual bool cuts_off() const { return false; }

  /// Whether its moves depend on where the image's boxes are.
  virtual bool needs_boxes() const { return false; }

  /// Whether its draws would put a mask of another size than its image in another place.
  bool needs_equal_sizes() const { return !is_deterministic(); }

  /// Whether it goes by numbers of pixels, and so would misplace a mask at another scale.
  virtual bool counts_pixels() const { return false; }

 protected:
  const std::vector<std::string>& masks() const { return masks_; }
  Resample filter() const { return filter_; }
  Resample filter_for(const SourceSpec& source) const {
    return source.kind == SourceKind::mask ? Resample::nearest : filter_;
  }

  /// For the pixels that it leaves bare.
  virtual std::span<const double> fill_for(const SourceSpec& /*source*/) const { return {}; }

  Shape output_shape(const SourceSpec& image) const override;

  /// `unknown_size` goes in, and may come out, where sizes differ between examples.
  virtual Size output_size(Size input) const = 0;
  static constexpr Size unknown_size{varying, varying};

  /// Returns `size` if both sides are positive, and throws `UsageError` otherwise.
  Size checked(Size size) const;

  /// Throws `BadImage` for a side that has grown past what can be counted.
  Size grown_size(double height, double width) const;

 private:
  std::vector<std::string> masks_;
  Resample filter_;
};

/// A step whose result for an element depends only on that element's value and its channel.
class PointwiseStep : public Step {
 public:
  using Step::Step;

  Tensor apply(Tensor input, const StepCall& /*call*/) const final { return map(input); }
  bool is_deterministic() const override { return true; }
  Effect effect() const override { return Effect::rescales; }
  virtual Tensor map(const Tensor& input) const = 0;
};

/// A step that makes an image (height, width, channel), which a fused pass can do as it writes.
class InterleaveStep : public ImageStep {
 public:
  using ImageStep::ImageStep;

  SourceSpec output(SourceSpec input) const final;
  bool is_deterministic() const final { return true; }
  Effect effect() const final { return Effect::keeps_values; }

  static Shape interleaved(const Shape& image);

 private:
  Shape output_shape(const SourceSpec& image) const final { return interleaved(image.shape); }
};

/// A step that changes only the shape.
class ReshapeStep : public Step {
 public:
  using Step::Step;

  SourceSpec output(SourceSpec input) const final;
  Tensor apply(Tensor input, const StepCall& call) const final;
  bool is_deterministic() const final { return true; }
  Effect effect() const final { return Effect::keeps_values; }

  /// Axes may be `varying`.
  virtual Shape reshape(const Shape& input) const = 0;
};

/// A step that makes bytes from a record as it is stored, undecoded. It must be its source's only
/// one.
class RecordStep : public Step {
 public:
  using Step::Step;

  SourceSpec output(SourceSpec input) const final;
  Tensor apply(Tensor input, const StepCall& call) const final;

  virtual Bytes convert(const Record& record, const PlacedExample& example,
                        Scratch& scratch) const = 0;
};

}  // namespace headrace::detail
