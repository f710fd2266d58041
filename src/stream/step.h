#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/random.h"
#include "headrace/schema.h"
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

/// One step's work on one example.
struct StepCall {
  const PlacedExample& example;
  /// How many steps of the same name come before this one in the pipeline.
  std::uint64_t occurrence;
  /// The source that it works on, as declared.
  const SourceSpec& source;
};

/// An operation on one source of one example. It needs only its plain form, `apply`, which defines
/// its result; the kinds below tell the planner more, so that it can fuse them.
class Step : public Operation {
 public:
  using Operation::Operation;

  /// The indices of the sources that the step changes. Throws `UsageError`.
  virtual std::vector<std::size_t> select(const Schema& schema) const;

  /// What the step makes of a source. Throws `UsageError` if it cannot take it.
  virtual SourceSpec output(SourceSpec input) const = 0;

  /// The plain form, on a whole tensor that it may change.
  virtual Tensor apply(Tensor input, const StepCall& call) const = 0;

  /// Whether it gives an example the same result in every epoch, so that a cache may keep that.
  virtual bool is_deterministic() const { return false; }

  /// Throws `UsageError` if it cannot come after `earlier` in one source's chain.
  virtual void check_after(const Step& /*earlier*/) const {}

 protected:
  /// The draws for this call. They depend on the step's name, not on its place in the pipeline.
  Random random(const StepCall& call) const;
};

/// A step for images: (channel, height, width) or (height, width).
class ImageStep : public Step {
 public:
  using Step::Step;

  std::vector<std::size_t> select(const Schema& schema) const override;
  SourceSpec output(SourceSpec input) const override;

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

  std::vector<std::size_t> select(const Schema& schema) const final;
  Tensor apply(Tensor input, const StepCall& call) const final;

  /// Draws what it needs, and adds its moves to the route. Throws `DataError`.
  virtual void extend(Route& route, const StepCall& call) const = 0;

  /// Whether each pixel of its result is one of the source's, so that a function of their values
  /// can be moved past it.
  virtual bool keeps_values(std::string_view source) const {
    return filter_for(source) == Resample::nearest;
  }

  /// Whether it lets a JPEG be decoded at a reduced scale, and so must be given it undecoded.
  virtual bool reduces_decoding() const { return false; }

  /// Whether its sources must be of one size, for its draws to put them all in the same place.
  bool needs_equal_sizes() const { return !masks_.empty() && !is_deterministic(); }

 protected:
  const std::vector<std::string>& masks() const { return masks_; }
  bool is_mask(std::string_view source) const;
  Resample filter() const { return filter_; }
  Resample filter_for(std::string_view source) const {
    return is_mask(source) ? Resample::nearest : filter_;
  }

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
  virtual Tensor map(const Tensor& input) const = 0;
};

/// A step that makes an image (height, width, channel), which a fused pass can do as it writes.
class InterleaveStep : public ImageStep {
 public:
  using ImageStep::ImageStep;

  SourceSpec output(SourceSpec input) const final;
  bool is_deterministic() const final { return true; }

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
