#include "src/stream/declarations.h"

#include <limits>

#include "src/base/core/named.h"
#include "src/codecs/formats.h"
#include "src/image/shape.h"
#include "src/stream/dataset_view.h"
#include "src/stream/failure.h"
#include "src/stream/kinds.h"

namespace headrace {
namespace detail {
namespace {

/// A few bad examples at the start should not decide a source's type.
constexpr std::size_t most_examples_tried = 16;

/// The header of a source's first image file; nothing if it holds arrays.
std::optional<ImageHeader> first_header(const Reader& reader, std::size_t source) {
  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  for (std::size_t index = 0; index < std::min(reader.size(), most_examples_tried); ++index) {
    try {
      const Record record = reader.fetch_whole(index, source, scratch);
      const auto* file = std::get_if<EncodedImage>(&record);
      if (file == nullptr) break;
      ImageHeader header = read_image_header(file->bytes, scratch);
      header.jpeg = nullptr;
      return header;
    } catch (const std::exception&) {
      const Failure failure = current_failure(reader, index);
      if (!failure.bad) std::rethrow_exception(failure.error);
    }
  }
  return std::nullopt;
}

/// Gives a mask or a depth map the type and the channels that a file has for it.
void fit_to_file(SourceSpec& spec, const ImageHeader& header) {
  if (spec.shape.size() == 3) spec.shape[0] = header.channels < 3 ? 1 : 3;
  if (spec.dtype != DType::uint8 || header.bits == 8) return;
  spec.dtype = header.bits == 16 ? DType::uint16 : DType::float32;
}

Dataset with_schema(const Dataset& dataset, const Schema& schema) {
  return make_view(dataset, dataset.size(), schema, [dataset](std::size_t index) {
    return ExamplePlace{*Access::impl(dataset), index};
  });
}

void check_options(const SourceSpec& spec, const DeclareOptions& options, const Schema& schema) {
  const bool is_map = spec.kind == SourceKind::mask || spec.kind == SourceKind::depth;
  if ((is_map || spec.kind == SourceKind::image) && options.kind && !has_picture_axes(spec)) {
    fail<UsageError>("declare: expected (channel, height, width) or (height, width), got '{}'",
                     to_string(spec));
  }
  if (options.box_format && spec.kind != SourceKind::boxes) {
    fail<UsageError>("declare: box_format is for boxes, and '{}' is not declared so", spec.name);
  }
  if (options.is_upright && !is_map && !has_coordinates(spec)) {
    fail<UsageError>("declare: is_upright is for masks, depth, boxes and points, not for '{}'",
                     spec.name);
  }
  if (!options.belongs_to.empty()) source_named(schema.sources, options.belongs_to, "declare");
}

}  // namespace

bool may_be_decoded(const SourceSpec& spec) {
  if (!has_picture_axes(spec) || has_coordinates(spec)) return false;
  const std::int64_t channels = channels_of(spec.shape);
  if (is_pixel_map(spec)) return channels == varying || (channels >= 1 && channels <= 4);
  const bool is_of_colors = channels == varying || channels == 1 || channels == 3 || channels == 4;
  return is_of_colors && (spec.dtype == DType::uint8 || spec.dtype == DType::uint16);
}

PixelForm usual_form(const SourceSpec& spec) {
  const std::int64_t channels = channels_of(spec.shape);
  return {.channels = channels == varying ? 3 : static_cast<int>(channels),
          .dtype = spec.dtype,
          .keeps_numbers = spec.kind == SourceKind::mask || spec.kind == SourceKind::depth};
}

void declare_source(Schema& schema, std::string_view source, const DeclareOptions& options,
                    const Reader& reader) {
  const std::size_t index =
      &source_named(schema.sources, source, "declare") - schema.sources.data();
  SourceSpec& spec = schema.sources[index];
  const bool was_map = is_pixel_map(spec);
  if (options.kind && options.kind != spec.kind) {
    spec.kind = options.kind;
    spec.belongs_to.clear();
    // What followed it may now follow something else.
    for (SourceSpec& other : schema.sources) {
      if (other.belongs_to == spec.name) other.belongs_to.clear();
    }
  }
  check_options(spec, options, schema);
  if (!options.belongs_to.empty()) spec.belongs_to = options.belongs_to;
  spec.box_format = options.box_format.value_or(spec.box_format);
  if (options.is_upright) spec.is_upright = options.is_upright;
  if (is_pixel_map(spec) && !was_map) {
    if (const auto header = first_header(reader, index)) fit_to_file(spec, *header);
  }
  schema = with_new_kinds(std::move(schema));
}

Dataset with_kinds_of_files(const Dataset& dataset) {
  Schema schema = dataset.schema();
  for (std::size_t source = 0; source < schema.sources.size(); ++source) {
    SourceSpec& spec = schema.sources[source];
    const bool is_unnamed_image = spec.kind == SourceKind::image && !is_named_as_image(spec.name);
    if (!is_pixel_map(spec) && !is_unnamed_image) continue;
    const std::optional<ImageHeader> header = first_header(*Access::impl(dataset), source);
    if (!header) continue;
    if (is_pixel_map(spec)) fit_to_file(spec, *header);
    if (is_unnamed_image && header->channels < 3 && header->format != "JPEG") {
      spec.kind = SourceKind::unknown;
    }
  }
  return schema == dataset.schema() ? dataset : with_schema(dataset, schema);
}

Dataset as_stored(const Dataset& dataset) {
  Schema schema = without_kinds(dataset.schema());
  for (SourceSpec& spec : schema.sources) spec.kind = SourceKind::other;
  return with_schema(dataset, schema);
}

}  // namespace detail

Dataset declare(const Dataset& dataset, const std::string& source, const DeclareOptions& options) {
  Schema schema = dataset.schema();
  detail::declare_source(schema, source, options, *detail::Access::impl(dataset));
  return detail::with_schema(dataset, schema);
}

}  // namespace headrace
