#include "src/base/core/declared.h"

#include <algorithm>

#include "src/base/core/elements.h"
#include "src/base/core/named.h"

namespace headrace::detail {

Schema checked_schema(Schema schema, std::string_view operation) {
  if (schema.sources.empty()) fail<UsageError>("{}: the schema has no sources", operation);
  for (SourceSpec& spec : schema.sources) {
    if (find_named(schema.sources, spec.name) != &spec) {
      fail<UsageError>("{}: two sources are called '{}'", operation, spec.name);
    }
    if (std::ranges::any_of(spec.shape, [](std::int64_t axis) { return axis < varying; })) {
      fail<UsageError>("{}: '{}' has a negative axis", operation, to_string(spec));
    }
    spec.is_padded = false;  // Its examples are going to be batched anew.
  }
  return schema;
}

const Tensor& declared_tensor(const Example& example, const SourceSpec& spec,
                              std::string_view operation) {
  const auto found = example.find(spec.name);
  if (found == example.end()) fail<UsageError>("{}: the example lacks '{}'", operation, spec.name);
  return found->second;
}

void check_source_count(std::size_t count, const Schema& schema, std::string_view operation) {
  if (count <= schema.sources.size()) return;  // One that is missing gets an error with its name.
  fail<UsageError>("{}: got {} sources, but the schema has {}", operation, count,
                   schema.sources.size());
}

void check_row(const ArrayRecord& row, DType dtype, const SourceSpec& spec, const Schema& schema,
               std::string_view operation) {
  if (dtype != spec.dtype || !fits(spec.shape, row.shape)) {
    fail<UsageError>("{}: expected '{}', got {} {}", operation, to_string(spec), to_string(dtype),
                     shape_text(Shape(row.shape.begin(), row.shape.end())));
  }
  if (schema.classes.empty() || dtype != DType::int64 || !row.shape.empty()) return;
  if (spec.name != "targets") return;
  const std::int64_t label = *reinterpret_cast<const std::int64_t*>(row.data);
  if (label < 0 || label >= std::ssize(schema.classes)) {
    fail<DataError>("{}: the label {} is not among the {} classes", operation, label,
                    schema.classes.size());
  }
}

}  // namespace headrace::detail
