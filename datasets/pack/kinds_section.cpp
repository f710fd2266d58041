#include "datasets/pack/kinds_section.h"

#include <algorithm>

#include "headrace/error.h"
#include "src/base/core/kind_names.h"
#include "src/stream/kinds.h"

namespace headrace::detail {
namespace {

enum class Uprightness : std::uint8_t { undeclared, as_stored, upright };

template <typename Enum>
Enum read_named(ByteReader& in, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, in.get_text());
  expect(found != names.end(), "a source has an unknown kind or box format");
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

bool needs_kinds_section(const Schema& schema) {
  const auto is_new = [](const SourceSpec& spec) {
    const bool has_other_pixels = spec.kind == SourceKind::image && spec.is_ragged() &&
                                  (spec.dtype != DType::uint8 || spec.shape[0] != 3);
    return is_pixel_map(spec) || has_coordinates(spec) || has_other_pixels ||
           spec.is_channels_last || spec.dtype > DType::float64;
  };
  return std::ranges::any_of(schema.sources, is_new) || with_kinds(without_kinds(schema)) != schema;
}

void write_kinds_section(const Schema& schema, ByteWriter& out) {
  for (const SourceSpec& spec : schema.sources) {
    out.put_text(to_string(*spec.kind));
    out.put_text(spec.belongs_to);
    out.put_text(box_format_names.at(static_cast<std::size_t>(spec.box_format)));
    Uprightness uprightness = Uprightness::undeclared;
    if (spec.is_upright)
      uprightness = *spec.is_upright ? Uprightness::upright : Uprightness::as_stored;
    out.put<std::uint8_t>(static_cast<std::uint8_t>(uprightness));
    out.put<std::uint8_t>(spec.is_channels_last ? 1 : 0);
  }
}

void read_kinds_section(ByteReader& in, Schema& schema) {
  for (SourceSpec& spec : schema.sources) {
    spec.kind = read_named<SourceKind>(in, kind_names);
    spec.belongs_to = in.get_text();
    spec.box_format = read_named<BoxFormat>(in, box_format_names);
    const auto uprightness = static_cast<Uprightness>(in.get<std::uint8_t>());
    if (uprightness != Uprightness::undeclared)
      spec.is_upright = uprightness == Uprightness::upright;
    spec.is_channels_last = in.get<std::uint8_t>() != 0;
  }
  try {
    with_kinds(schema);
  } catch (const UsageError&) {
    throw PackDamage("a source's kind does not suit its shape");
  }
}

}  // namespace headrace::detail
