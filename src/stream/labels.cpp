// One small source of every example, read without touching the others.

#include "src/stream/labels.h"

#include <algorithm>
#include <limits>
#include <map>

#include "headrace/dataset.h"
#include "src/base/core/access.h"
#include "src/base/core/convert.h"
#include "src/base/core/elements.h"
#include "src/base/core/fail.h"
#include "src/base/core/named.h"
#include "src/image/bad_image.h"
#include "src/stream/declarations.h"
#include "src/stream/kinds.h"
#include "src/stream/selection.h"
#include "src/system/threads/interruption.h"

namespace headrace {
namespace detail {
namespace {

/// `spec` is one of the reader's sources, has a fixed shape, and holds no images.
Tensor read_all_rows(const Reader& reader, const SourceSpec& spec) {
  const std::size_t source = &spec - reader.schema().sources.data();
  const std::size_t row_bytes = byte_count(spec.dtype, spec.shape);
  Tensor rows = uninitialised_tensor(spec.dtype, with_rows(reader.size(), spec.shape));
  std::byte* next = rows.bytes().data();

  Budget unlimited(std::numeric_limits<std::size_t>::max());
  Scratch scratch(unlimited, Use::scratch);
  for (std::size_t index = 0; index < reader.size(); ++index) {
    check_for_interruption();
    try {
      const Record record = reader.fetch_whole(index, source, scratch);
      next = std::copy_n(std::get<ArrayRecord>(record).data, row_bytes, next);
    } catch (const BadImage& cause) {
      fail<DataError>("{}: {}", reader.origin(index), cause.what());
    }
    scratch.reset();
  }
  return rows;
}

/// Where there are no `targets`, the only label stands for them.
const SourceSpec& source_or_label(const Schema& schema, std::string_view name,
                                  std::string_view operation) {
  const auto label = name == "targets" ? select_label(schema, operation) : std::nullopt;
  return label ? schema.sources[*label] : source_named(schema.sources, name, operation);
}

}  // namespace

std::vector<std::vector<std::size_t>> members_by_class(const Reader& reader,
                                                       std::string_view operation) {
  const SourceSpec& targets = source_or_label(reader.schema(), "targets", operation);
  if (is_floating(targets.dtype) || !(targets.shape.empty() || targets.shape == Shape{1})) {
    fail<UsageError>("{}: expected one class number an example, got '{}'", operation,
                     to_string(targets));
  }
  const Tensor numbers = converted(read_all_rows(reader, targets), DType::int64);
  std::map<std::int64_t, std::vector<std::size_t>> by_label;
  std::size_t index = 0;
  for (const std::int64_t label : numbers.values<std::int64_t>())
    by_label[label].push_back(index++);

  std::vector<std::vector<std::size_t>> members;
  members.reserve(by_label.size());
  for (auto& [label, indices] : by_label) members.push_back(std::move(indices));
  return members;
}

}  // namespace detail

Tensor labels(const Dataset& dataset, std::string_view source) {
  const SourceSpec& spec = detail::source_or_label(dataset.schema(), source, "labels");
  const bool may_be_encoded = detail::may_be_decoded(spec) ||
                              (spec.dtype == DType::uint8 && detail::has_picture_axes(spec));
  if (may_be_encoded || !spec.has_fixed_shape()) {
    detail::fail<UsageError>("labels: '{}' {}; read it by index, or with a loader", to_string(spec),
                             may_be_encoded ? "holds images" : "varies in shape");
  }
  return detail::read_all_rows(*detail::Access::impl(dataset), spec);
}

}  // namespace headrace
