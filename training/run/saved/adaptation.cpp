#include "training/run/saved/adaptation.h"

#include <algorithm>

#include "headrace/headrace.h"
#include "src/base/core/access.h"
#include "src/stream/example_operations.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

constexpr const char* input_name_note = "input_name";
constexpr const char* input_image_note = "input_image";

/// An image source, whichever way its axes are ordered. A length may be `varying`.
struct InputImage {
  std::string dtype{};
  std::int64_t channels = 1;
  std::int64_t height = 0;
  std::int64_t width = 0;
  bool is_channels_last = false;
};

std::optional<InputImage> input_image_of(const SourceSpec& source) {
  if (source.kind != SourceKind::image || !has_picture_axes(source)) return std::nullopt;
  const std::string dtype(to_string(source.dtype));
  const Shape& shape = source.shape;
  if (shape.size() == 2) return InputImage{dtype, 1, shape[0], shape[1]};
  if (source.is_channels_last || seems_channels_last(source)) {
    return InputImage{dtype, shape[2], shape[0], shape[1], true};
  }
  return InputImage{dtype, shape[0], shape[1], shape[2]};
}

/// A pipeline, cut after the declarations that nothing may come before.
struct CutPipeline {
  explicit CutPipeline(const Pipeline& whole, InputForm form = InputForm::data_set) {
    for (const Transformer& transformer : whole.transformers()) {
      const Operation& operation = *Access::impl(transformer);
      if (form == InputForm::array && operation.name() == "decode") continue;
      const bool declares = dynamic_cast<const InputChange*>(&operation) != nullptr;
      (declares ? declarations : steps) |= transformer;
    }
  }

  Pipeline declarations;
  Pipeline steps;
};

bool puts_channels_first(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.transformers(), [](const Transformer& transformer) {
    return Access::impl(transformer)->arranges_all_images();
  });
}

/// The steps that make the image `name` from `given` into `wanted`, for `following`.
Pipeline conversion_of(const std::string& name, const InputImage& given, const InputImage& wanted,
                       const Pipeline& following) {
  Pipeline steps;
  const bool is_grey_or_rgb = wanted.channels == 1 || wanted.channels == 3;
  if (is_grey_or_rgb && given.channels != wanted.channels) {
    steps |= Grayscale({.channels = static_cast<int>(wanted.channels), .which_sources = {name}});
  }
  const bool has_one_size = wanted.height != varying && wanted.width != varying;
  if (has_one_size && (given.height != wanted.height || given.width != wanted.width)) {
    steps |= Resize(wanted.height, wanted.width, {.which_sources = {name}});
  }
  if (puts_channels_first(following)) return steps;
  const bool is_last = given.is_channels_last && steps.transformers().empty();
  if (wanted.is_channels_last && !is_last) steps |= ChannelsLast({{name}});
  if (!wanted.is_channels_last && is_last) steps |= ChannelsFirst({{name}});
  return steps;
}

/// A checkpoint of version 1, whose sources have no kinds, may come from a pipeline that is refused
/// now. Its weights suit the values that it gave, so this asks for those outright.
Pipeline as_in_version_1(const Pipeline& pipeline, const Schema& data) {
  if (!data.contains("features")) return pipeline;
  const SourceSpec& features = data["features"];
  const bool has_bytes = features.dtype == DType::uint8;
  Pipeline result;
  if (has_bytes && features.shape == Shape{3, varying, varying}) {
    result = Decode({.channels = 3, .dtype = DType::uint8, .which_sources = {"features"}});
  }
  for (const Transformer& transformer : pipeline.transformers()) {
    const std::string text = to_string(transformer);
    // These stand in for random steps that move the channels first now, and did not then.
    if (text == "random_flip(0)" || text == "channels_first") continue;
    if (has_bytes && text.starts_with("normalize(")) result |= ScaleAndShift(1, 0, {{"features"}});
    result |= transformer;
  }
  return result;
}

}  // namespace

const SourceSpec* features_in(const Schema& schema) {
  if (schema.contains("features")) return &schema["features"];
  std::vector<const SourceSpec*> inputs;
  for (const SourceSpec& source : schema.sources) {
    if (source.name != "targets") inputs.push_back(&source);
  }
  if (inputs.size() > 1) {
    std::erase_if(inputs, [](const SourceSpec* each) { return each->kind != SourceKind::image; });
  }
  return inputs.size() == 1 ? inputs[0] : nullptr;
}

Notes input_notes(const Dataset& data, const Pipeline& pipeline, const Dataset& other) {
  const DataStream stream =
      DataStream(data, SequentialScheme{}) | CutPipeline(pipeline).declarations;
  const SourceSpec* source = features_in(stream.schema());
  if (source == nullptr || !table_layout(data).empty()) return {};
  Notes notes = {{input_name_note, source->name}};
  std::optional<InputImage> image = input_image_of(*source);
  // A matrix of floats counts as an image, but may well be a series, which no resizing would suit.
  if (!image || (source->shape.size() == 2 && source->dtype != DType::uint8)) return notes;
  const SourceSpec* others = features_in(other.schema());
  const std::optional<InputImage> second = others != nullptr ? input_image_of(*others) : image;
  if (second && (second->height != image->height || second->width != image->width)) {
    image->height = image->width = varying;
  }
  notes[input_image_note] = fmt::format("{} {} {} {} {:d}", image->dtype, image->channels,
                                        image->height, image->width, image->is_channels_last);
  return notes;
}

Pipeline adapted(const Pipeline& pipeline, const Checkpoint& saved, const DataStream& data,
                 InputForm form) {
  const std::vector<SourceSpec>& trained = saved.schema.sources;
  if (!trained.empty() && !trained[0].kind) return as_in_version_1(pipeline, data.schema());
  const std::string name = note_in(saved.notes, input_name_note);
  if (name.empty()) return pipeline;
  const CutPipeline cut(pipeline, form);
  const Schema schema = (data | cut.declarations).schema();
  const SourceSpec* source = schema.contains(name) ? &schema[name] : features_in(schema);
  // Columns and ids go by their names.
  if (source == nullptr || !source->columns.empty() || source->id_count > 0) return pipeline;

  Pipeline result = cut.declarations;
  if (source->name != name) result |= Rename({{source->name, name}});
  const std::optional<InputImage> given = input_image_of(*source);
  InputImage wanted;
  if (!given || !read_note(saved.notes, input_image_note, wanted.dtype, wanted.channels,
                           wanted.height, wanted.width, wanted.is_channels_last)) {
    return result | cut.steps;
  }
  const Pipeline conversion = conversion_of(name, *given, wanted, cut.steps);
  const bool has_other_levels = (given->dtype == "uint8") != (wanted.dtype == "uint8");
  if (has_other_levels && (form == InputForm::array || !conversion.transformers().empty())) {
    fail<UsageError>(
        "the model was trained on images of {}, and these are {}, whose levels mean something "
        "else; convert them first",
        wanted.dtype, given->dtype);
  }
  return result | conversion | cut.steps;
}

}  // namespace headrace::detail
