#include "headrace/schema.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"

namespace headrace {

bool SourceSpec::has_fixed_shape() const {
  return std::ranges::find(shape, varying) == shape.end();
}

bool Schema::contains(std::string_view name) const {
  return detail::find_named(sources, name) != nullptr;
}

const SourceSpec& Schema::operator[](std::string_view name) const {
  return detail::source_named(sources, name, "schema");
}

std::string to_string(const SourceSpec& source) {
  return fmt::format("{}: {} {}", source.name, to_string(source.dtype),
                     detail::shape_text(source.shape));
}

}  // namespace headrace
