#include <algorithm>
#include <cmath>

#include "headrace/batch_transformers.h"
#include "src/base/core/elements.h"
#include "src/base/core/named.h"
#include "src/base/random/distributions.h"
#include "src/image/shape.h"
#include "src/stream/batch_operations.h"
#include "src/stream/kinds.h"
#include "src/stream/selection.h"
#include "transformers/common/options.h"

namespace headrace {
namespace detail {
namespace {

/// Calls `mix(row, row before)` for each row, with the last row before the first, as they were.
template <typename T, typename Mix>
void mix_neighbours(std::span<T> values, std::size_t rows, const Mix& mix) {
  const std::size_t length = values.size() / rows;
  const std::vector<T> last(values.end() - length, values.end());
  for (std::size_t row = rows; row-- > 0;) {
    T* ours = values.data() + row * length;
    mix(std::span(ours, length), row > 0 ? ours - length : last.data());
  }
}

template <typename T>
void blend_rows(std::span<T> values, std::size_t rows, T kept) {
  mix_neighbours(values, rows, [kept](std::span<T> ours, const T* theirs) {
    for (T& value : ours) value = kept * value + (1 - kept) * *theirs++;
  });
}

void blend_rows(Source& source, double kept) {
  auto& tensor = std::get<Tensor>(source.data);
  const std::size_t rows = tensor.shape()[0];
  if (tensor.dtype() == DType::float64) return blend_rows(tensor.values<double>(), rows, kept);
  blend_rows(tensor.values<float>(), rows, static_cast<float>(kept));
}

/// What `Mixup` and `CutMix` share: the draws, and the targets.
class MixStep : public BatchStep {
 public:
  static OptionTable table(MixOptions& options) {
    return {
        Option("alpha", options.alpha,
               "The share that an example keeps is drawn from Beta(alpha, alpha), once a batch.")
            .leading(),
        Option("probability", options.probability, "The chance that a batch is mixed."),
        Option("classes", options.classes,
               "The number of classes, where the data does not name them."),
        sources_option(options.which_sources),
        Option("label_smoothing", options.label_smoothing,
               "The share of each class number's probability that is spread evenly over all "
               "classes.")};
  }

  MixStep(std::string name, const MixOptions& options)
      : BatchStep(std::move(name), options.which_sources), options_(options) {
    if (!(options.alpha >= 1e-6 && options.alpha <= 1e6)) {
      fail<UsageError>("{}: alpha must be from 1e-6 to 1e6, got {}", this->name(), options.alpha);
    }
    checked_probability(this->name(), options.probability);
    checked_number(this->name(), "label_smoothing", options.label_smoothing, {0, 1});
  }

  Schema output(Schema schema) const final {
    for (const std::size_t source : select(schema)) {
      if (schema.sources[source].has_fixed_shape()) continue;
      fail<UsageError>("{}: the examples vary in size ({}); crop or resize them first", name(),
                       to_string(schema.sources[source]));
    }
    if (which_sources().empty()) require_all_mixed(schema);
    const std::optional<std::size_t> targets = blended_targets(schema);
    if (!targets) return schema;
    SourceSpec& spec = schema.sources[*targets];
    if (options_.label_smoothing > 0 && spec.dtype != DType::int64) {
      fail<UsageError>("{}: label_smoothing needs targets that are still int64 class numbers",
                       name());
    }
    if (is_float32_or_64(spec.dtype) && spec.has_fixed_shape()) return schema;
    if (spec.dtype != DType::int64 || !(spec.shape.empty() || spec.shape == Shape{1})) {
      fail<UsageError>(
          "{}: expected int64 class numbers, or float32 or float64 of one shape, got '{}'", name(),
          to_string(spec));
    }
    const std::size_t classes = options_.classes > 0 ? options_.classes : schema.classes.size();
    if (classes == 0) fail<UsageError>("{}: the data names no classes; give `classes`", name());
    spec = {spec.name, DType::float32, with_rows(classes, {})};
    spec.kind = SourceKind::label;
    return schema;
  }

  bool mixes_examples() const final { return true; }
  std::shared_ptr<const Operation> for_evaluation() const final { return nullptr; }

  void apply_unmixed(std::vector<Source>& sources, BatchCall& call) const final {
    const std::optional<std::size_t> targets = blended_targets(call.input);
    if (!targets || call.input.sources[*targets].dtype != DType::int64) return;
    sources[*targets].data = probabilities(std::get<Tensor>(sources[*targets].data),
                                           call.output.sources[*targets].shape[0], call);
  }

  void apply(std::vector<Source>& sources, BatchCall& call) const final {
    apply_unmixed(sources, call);
    if (call.rows < 2 || call.random.uniform() >= options_.probability) return;
    const double kept = mix(sources, draw_symmetric_beta(options_.alpha, call.random), call);
    if (const auto targets = blended_targets(call.input)) blend_rows(sources[*targets], kept);
  }

 protected:
  /// The sources for `mix`. Throws `UsageError`.
  virtual std::vector<std::size_t> select(const Schema& schema) const = 0;

  /// Returns the share that each example really kept.
  virtual double mix(std::vector<Source>& sources, double kept, BatchCall& call) const = 0;

  /// The label to blend, unless it is among the sources for `mix`.
  std::optional<std::size_t> blended_targets(const Schema& schema) const {
    const std::optional<std::size_t> label = select_label(schema, name());
    return label && std::ranges::count(select(schema), *label) == 0 ? label : std::nullopt;
  }

  /// The sources that belong to some of those `selected`, and are not among them.
  static std::vector<std::size_t> annotations(const Schema& schema,
                                              const std::vector<std::size_t>& selected) {
    std::vector<std::size_t> found;
    for (std::size_t source = 0; source < schema.sources.size(); ++source) {
      const SourceSpec* image = image_of(schema.sources[source], schema);
      if (image == nullptr || std::ranges::count(selected, source) > 0) continue;
      if (std::ranges::count(selected, image - schema.sources.data()) > 0) found.push_back(source);
    }
    return found;
  }

 private:
  /// A label or an annotation that stayed as it is would describe only a part of its example.
  void require_all_mixed(const Schema& schema) const {
    const std::vector<std::size_t> mixed = select(schema);
    const std::vector<std::size_t> left = annotations(schema, mixed);
    for (std::size_t source = 0; source < schema.sources.size(); ++source) {
      const SourceSpec& spec = schema.sources[source];
      const bool is_label = spec.kind == SourceKind::label && source != blended_targets(schema);
      const bool is_left =
          std::ranges::count(left, source) > 0 && (is_pixel_map(spec) || has_coordinates(spec));
      if (!is_label && !is_left) continue;
      fail<UsageError>(
          "{}: it cannot mix '{}'; drop that with filter_sources, or to leave it as it is, name "
          "the sources to mix in which_sources",
          name(), to_string(spec));
    }
  }

  Tensor probabilities(const Tensor& labels, std::int64_t classes, BatchCall& call) const {
    const Shape shape = {labels.shape()[0], classes};
    call.memory.charge(byte_count(DType::float32, shape));
    Tensor result = uninitialised_tensor(DType::float32, shape);
    const double spread = options_.label_smoothing / static_cast<double>(classes);
    std::ranges::fill(result.values<float>(), spread);
    for (std::size_t row = 0; row < call.rows; ++row) {
      const std::int64_t label = labels.values<std::int64_t>()[row];
      if (label < 0 || label >= classes) {
        fail<DataError>("{}: {}: the label {} is not among the {} classes", call.origin(row),
                        name(), label, classes);
      }
      result.values<float>()[row * classes + label] = 1 - options_.label_smoothing + spread;
    }
    return result;
  }

  MixOptions options_;
};

class MixupStep final : public MixStep {
 public:
  explicit MixupStep(const MixOptions& options) : MixStep("mixup", options) {}

 private:
  std::vector<std::size_t> select(const Schema& schema) const override {
    std::vector<std::size_t> selected = named_or_features(schema);
    for (const std::size_t source : annotations(schema, selected)) {
      const SourceSpec& spec = schema.sources[source];
      const bool can_blend = is_pixel_map(spec) && is_float32_or_64(spec.dtype);
      if (can_blend && which_sources().empty()) selected.push_back(source);
    }
    for (const std::size_t source : selected) {
      if (is_float32_or_64(schema.sources[source].dtype)) continue;
      fail<UsageError>(
          "mixup: expected floats of 32 or 64 bits, got '{}'; put scale_and_shift or cast before "
          "it, and a cast to 16 bits after it",
          to_string(schema.sources[source]));
    }
    return selected;
  }

  double mix(std::vector<Source>& sources, double kept, BatchCall& call) const override {
    for (const std::size_t source : select(call.input)) blend_rows(sources[source], kept);
    return kept;
  }
};

class CutMixStep final : public MixStep {
 public:
  explicit CutMixStep(const MixOptions& options) : MixStep("cut_mix", options) {}

 private:
  std::vector<std::size_t> select(const Schema& schema) const override {
    std::vector<std::size_t> selected = named_or_images(schema);
    for (const std::size_t source : annotations(schema, selected)) {
      if (is_pixel_map(schema.sources[source])) selected.push_back(source);
    }
    if (selected.empty()) fail<UsageError>("cut_mix: the data has no 'targets'");
    const SourceSpec& first = schema.sources[selected[0]];
    for (const std::size_t source : selected) {
      const SourceSpec& spec = schema.sources[source];
      if (!has_picture_axes(spec)) {
        fail<UsageError>("cut_mix: expected (channel, height, width) or (height, width), got '{}'",
                         to_string(spec));
      }
      require_channels_first(spec);
      if (seems_channels_last(spec) && spec.kind == SourceKind::image) {
        fail<UsageError>("cut_mix: '{}' has its channels last; put channels_first before it",
                         to_string(spec));
      }
      if (!std::ranges::equal(std::span(spec.shape).last(2), std::span(first.shape).last(2))) {
        fail<UsageError>("cut_mix: '{}' and '{}' differ in size", to_string(first),
                         to_string(spec));
      }
    }
    return selected;
  }

  /// As torchvision does: the centre is anywhere, and what sticks out is cut off.
  static Range draw_side(int length, double share, Random& random) {
    const auto centre = static_cast<int>(random.integer(0, length - 1));
    const auto half = static_cast<int>(0.5 * share * length);
    return {std::max(centre - half, 0), std::min(centre + half, length)};
  }

  double mix(std::vector<Source>& sources, double kept, BatchCall& call) const override {
    const std::vector<std::size_t> selected = select(call.input);
    const Size size = image_size(call.input.sources[selected[0]].shape);
    if (size.area() == 0) return 1;
    const Range rows = draw_side(size.height, std::sqrt(1 - kept), call.random);
    const Range columns = draw_side(size.width, std::sqrt(1 - kept), call.random);
    for (const std::size_t source : selected) {
      auto& images = std::get<Tensor>(sources[source].data);
      const std::size_t element = size_of(images.dtype());
      const auto paste = [&](std::span<std::byte> ours, const std::byte* theirs) {
        for (std::size_t plane = 0; plane < ours.size(); plane += element * size.area()) {
          for (std::size_t y = rows.begin; std::cmp_less(y, rows.end); ++y) {
            const std::size_t start = plane + element * (y * size.width + columns.begin);
            std::copy_n(theirs + start, element * columns.length(), ours.data() + start);
          }
        }
      };
      mix_neighbours(images.bytes(), call.rows, paste);
    }
    return 1 - static_cast<double>(Window{rows, columns}.size().area()) / size.area();
  }
};

}  // namespace

Declaration declare_mixup() {
  return declare<MixupStep>(
      {.class_name = "Mixup",
       .group = Group::batches,
       .summary = "Blends each example of a batch with the one before it.",
       .details =
           "It follows torchvision, and takes floats of one shape. Each example keeps the share "
           "that the batch drew, and takes the rest from the one before it. The first takes from "
           "the last.\n\n"
           "`targets`, or else the only label, is blended in the same proportion. Class numbers "
           "become float32 vectors of probabilities, also in a batch that is not mixed, and are "
           "smoothed before the mix. Targets that are floats already are blended as they are.\n\n"
           "Masks and depth maps of floats are blended too. Any other annotation, or a second "
           "label, is an error unless `which_sources` says what to mix.",
       .example = "random_resized_crop(224, 224) | scale_and_shift(1/255, 0) | mixup(0.2)",
       .picture = "An image, and four blends of it with another"});
}

Declaration declare_cut_mix() {
  return declare<CutMixStep>(
      {.class_name = "CutMix",
       .group = Group::batches,
       .summary = "Pastes into each image of a batch a box from the one before it.",
       .details = "It follows torchvision, and takes images of one size and any type, with height "
                  "and width last. The box has its centre anywhere, and is cut off at the edges. "
                  "Masks and depth maps get the box too.\n\n"
                  "It treats `targets` and other annotations as `mixup` does, and weighs the "
                  "targets by the area that the box leaves.",
       .example = "random_resized_crop(224, 224) | cut_mix(label_smoothing=0.1)",
       .picture = "An image, and four boxes pasted into it"});
}

}  // namespace detail

Mixup::Mixup(const MixOptions& options)
    : Transformer(detail::make_operation<detail::MixupStep>(options)) {}

CutMix::CutMix(const MixOptions& options)
    : Transformer(detail::make_operation<detail::CutMixStep>(options)) {}

}  // namespace headrace
