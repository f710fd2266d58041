#include "headrace/schema.h"

#include <algorithm>
#include <tuple>

#include "src/base/core/elements.h"
#include "src/base/core/kind_names.h"
#include "src/base/core/named.h"

namespace headrace {

bool SourceSpec::has_fixed_shape() const {
  return std::ranges::find(shape, varying) == shape.end();
}

bool operator==(const SourceSpec& left, const SourceSpec& right) {
  const auto layout = [](const SourceSpec& spec) {
    return std::tie(spec.name, spec.dtype, spec.shape, spec.is_padded, spec.id_count, spec.columns);
  };
  const auto meaning = [](const SourceSpec& spec) {
    return std::tie(spec.kind, spec.belongs_to, spec.box_format, spec.is_upright);
  };
  if (layout(left) != layout(right) || left.is_channels_last != right.is_channels_last)
    return false;
  return !left.kind || !right.kind || meaning(left) == meaning(right);
}

bool Schema::contains(std::string_view name) const {
  return detail::find_named(sources, name) != nullptr;
}

const SourceSpec& Schema::operator[](std::string_view name) const {
  return detail::source_named(sources, name, "schema");
}

std::string_view to_string(SourceKind kind) {
  return detail::kind_names.at(static_cast<std::size_t>(kind));
}

std::string to_string(const SourceSpec& source) {
  return fmt::format("{}: {} {}", source.name, to_string(source.dtype),
                     detail::shape_text(source.shape));
}

}  // namespace headrace
