#pragma once

// Holds what users hand in to the schema that they declared for it. Each function throws a
// `UsageError` that starts with `operation`.

#include <string_view>

#include "headrace/example.h"
#include "src/base/core/rows.h"

namespace headrace::detail {

/// Returns a schema whose sources have distinct names and possible shapes.
Schema checked_schema(Schema schema, std::string_view operation);

/// The example's tensor for a source.
const Tensor& declared_tensor(const Example& example, const SourceSpec& spec,
                              std::string_view operation);

void check_source_count(std::size_t count, const Schema& schema, std::string_view operation);

/// For class numbers, it also checks their range, and then throws `DataError`.
void check_row(const ArrayRecord& row, DType dtype, const SourceSpec& spec, const Schema& schema,
               std::string_view operation);

}  // namespace headrace::detail
