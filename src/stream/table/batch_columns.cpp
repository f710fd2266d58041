#include "src/stream/table/batch_columns.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "src/base/core/named.h"
#include "src/base/random/hash.h"

namespace headrace::detail {
namespace {

std::uint64_t key_of_bytes(std::span<const std::byte> bytes) {
  return std::max(hash_bytes(bytes), missing_key + 1);
}

std::string_view source_of_columns(bool of_texts) {
  return of_texts ? "texts" : "numbers";
}

}  // namespace

std::uint64_t text_key(std::string_view usual_spelling) {
  return key_of_bytes(std::as_bytes(std::span(usual_spelling)));
}

std::uint64_t number_key(double number) {
  if (std::isnan(number)) return missing_key;
  number += 0.0;  // Makes -0 into 0.
  return key_of_bytes(std::as_bytes(std::span(&number, 1)));
}

std::span<const std::string> column_names(const Schema& schema, bool of_texts) {
  const SourceSpec* spec = find_named(schema.sources, source_of_columns(of_texts));
  const bool is_intact = spec != nullptr &&
                         spec->dtype == (of_texts ? DType::int64 : DType::float64) &&
                         spec->shape.size() == 1 && spec->shape[0] == std::ssize(spec->columns);
  return is_intact ? std::span(spec->columns) : std::span<const std::string>();
}

std::vector<ColumnPlace> place_columns(const Schema& schema, std::span<const std::string> names,
                                       std::string_view operation) {
  const std::span<const std::string> numbers = column_names(schema, false);
  const std::span<const std::string> texts = column_names(schema, true);
  const std::size_t count = numbers.size() + texts.size();
  if (count == 0) fail<UsageError>("{}: the data has no columns, as a table has", operation);
  const auto name_at = [&](std::size_t at) -> const std::string& {
    return at < numbers.size() ? numbers[at] : texts[at - numbers.size()];
  };
  std::vector<ColumnPlace> places;
  places.reserve(names.size());
  std::size_t at = 0;
  for (const std::string& name : names) {
    for (const std::size_t start = at; name_at(at) != name;) {
      at = (at + 1) % count;
      if (at != start) continue;
      std::vector<std::string_view> known(numbers.begin(), numbers.end());
      known.insert(known.end(), texts.begin(), texts.end());
      fail<UsageError>("{}: {}", operation, unknown_name("column", name, known));
    }
    const bool is_text = at >= numbers.size();
    const SourceSpec& spec = schema[source_of_columns(is_text)];
    places.push_back({static_cast<std::size_t>(&spec - schema.sources.data()),
                      is_text ? at - numbers.size() : at, spec.columns.size(), is_text});
  }
  return places;
}

DataStream stream_of_rows(const Dataset& dataset) {
  constexpr std::size_t cells_in_batch = 1 << 15;
  std::size_t cells = 16;
  for (const SourceSpec& spec : dataset.schema().sources) cells += spec.columns.size();
  return {dataset,
          SequentialScheme{.batch_size = std::max<std::size_t>(cells_in_batch / cells, 8)},
          {.on_error = OnError::skip}};
}

}  // namespace headrace::detail
