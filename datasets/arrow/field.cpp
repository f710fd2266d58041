#include "datasets/arrow/field.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "datasets/arrow/metadata.h"
#include "src/base/core/fail.h"
#include "src/base/text/cells.h"

namespace headrace::detail {
namespace {

using Type = ArrowField::Type;
using Bounds = ArrowField::Bounds;

constexpr int deepest_nesting = 64;

std::optional<DType> number_type(std::string_view format) {
  constexpr std::string_view letters = "cCsSiIlLefg";
  constexpr std::array types = {DType::int8,    DType::uint8,   DType::int16,  DType::uint16,
                                DType::int32,   DType::uint32,  DType::int64,  DType::uint64,
                                DType::float16, DType::float32, DType::float64};
  const std::size_t place = format.size() == 1 ? letters.find(format) : std::string_view::npos;
  return place < types.size() ? std::optional(types[place]) : std::nullopt;
}

/// The numbers after the colon, as in "d:19,4". There are none if that is anything else.
std::vector<int> parameters_of(std::string_view format) {
  std::vector<int> numbers;
  const char* at = format.begin() + format.find(':');
  while (at != format.end()) {
    const auto [end, error] = std::from_chars(at + 1, format.end(), numbers.emplace_back());
    if (error != std::errc() || (end != format.end() && *end != ',')) return {};
    at = end;
  }
  return numbers;
}

void set_decimal(ArrowField& field) {
  const std::vector<int> numbers = parameters_of(field.format);
  if (numbers.size() < 2) return;
  const int bits = numbers.size() > 2 ? numbers[2] : 128;
  if ((bits != 32 && bits != 64 && bits != 128) || numbers[1] < -100 || numbers[1] > 100) return;
  field.type = Type::decimal;
  field.width = bits / 8;
  field.scale = numbers[1];
}

void set_fixed_width(ArrowField& field, Type type) {
  const std::vector<int> numbers = parameters_of(field.format);
  if (numbers.size() != 1 || numbers[0] < 0) return;
  field.type = type;
  field.width = numbers[0];
}

void set_date(ArrowField& field) {
  constexpr std::int64_t seconds = 86'400;
  static constexpr auto units =
      std::to_array<std::pair<std::string_view, std::int64_t>>({{"tdD", 1},
                                                                {"tdm", seconds * 1'000},
                                                                {"tss:", seconds},
                                                                {"tsm:", seconds * 1'000},
                                                                {"tsu:", seconds * 1'000'000},
                                                                {"tsn:", seconds * 1'000'000'000}});
  for (const auto& [start, ticks] : units) {
    if (!field.format.starts_with(start)) continue;
    field.type = Type::date;
    field.dtype = ticks == 1 ? DType::int32 : DType::int64;
    field.ticks_per_day = ticks;
  }
}

void set_type(ArrowField& field) {
  struct Plain {
    std::string_view format;
    Type type;
    Bounds bounds = Bounds::fixed;
  };
  static constexpr auto plain = std::to_array<Plain>({{"n", Type::null},
                                                      {"b", Type::boolean},
                                                      {"u", Type::text, Bounds::offsets},
                                                      {"U", Type::text, Bounds::large_offsets},
                                                      {"vu", Type::text, Bounds::views},
                                                      {"z", Type::bytes, Bounds::offsets},
                                                      {"Z", Type::bytes, Bounds::large_offsets},
                                                      {"vz", Type::bytes, Bounds::views},
                                                      {"+l", Type::list, Bounds::offsets},
                                                      {"+L", Type::list, Bounds::large_offsets},
                                                      {"+s", Type::structure}});
  const std::string_view format = field.format;
  if (const auto* found = std::ranges::find(plain, format, &Plain::format); found != plain.end()) {
    field.type = found->type;
    field.bounds = found->bounds;
  } else if (const std::optional<DType> dtype = number_type(format)) {
    field.type = Type::number;
    field.dtype = *dtype;
  } else if (format.starts_with("d:")) {
    set_decimal(field);
  } else if (format.starts_with("w:")) {
    set_fixed_width(field, Type::bytes);
  } else if (format.starts_with("+w:")) {
    set_fixed_width(field, Type::list);
  } else {
    set_date(field);
  }
}

ArrowField parse_nested(const ArrowSchema* schema, std::string_view place, int depth) {
  const auto expect = [&](bool holds, std::string_view fault) {
    if (!holds) fail<DataError>("{}: its Arrow schema is malformed: {}", place, fault);
  };
  expect(schema != nullptr && schema->format != nullptr, "a field has no format");
  expect(depth < deepest_nesting, "its types are nested too deeply");
  expect(schema->n_children <= 0 || schema->children != nullptr, "a field lacks its children");
  ArrowField field{schema->name != nullptr ? schema->name : "", schema->format};
  set_type(field);
  if (schema->dictionary != nullptr) {
    expect(field.type == Type::number && field.format.find_first_of("efg") == std::string::npos,
           "a dictionary's indices are no integers");
    field.type = Type::dictionary;
    field.children.push_back(parse_nested(schema->dictionary, place, depth + 1));
    field.has_chosen_order = (schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
  } else if (field.type == Type::list || field.type == Type::structure) {
    expect(field.type != Type::list || schema->n_children == 1, "a list has no type of element");
    for (std::int64_t child = 0; child < schema->n_children; ++child) {
      field.children.push_back(parse_nested(schema->children[child], place, depth + 1));
    }
  }
  apply_metadata(schema->metadata, field, place);
  return field;
}

std::string unsupported_text(std::string_view format) {
  static constexpr auto names =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"tt", "time of day"},
                                                                    {"tD", "duration"},
                                                                    {"ti", "interval"},
                                                                    {"d:", "long decimal"},
                                                                    {"+m", "map"},
                                                                    {"+u", "union"},
                                                                    {"+v", "list view"},
                                                                    {"+r", "run-end encoded"},
                                                                    {"+w", "permuted tensor"}});
  for (const auto& [start, name] : names) {
    if (format.starts_with(start)) return std::string(name);
  }
  return quoted_cell(format);
}

}  // namespace

ArrowField parse_field(const ArrowSchema& schema, std::string_view place) {
  return parse_nested(&schema, place, 0);
}

std::string type_text(const ArrowField& field) {
  // clang-format off
  switch (field.type) {
    case Type::null: return "null";
    case Type::boolean: return "bool";
    case Type::number: return std::string(to_string(field.dtype));
    case Type::decimal: return "decimal";
    case Type::date: return "date";
    case Type::text: return "text";
    case Type::bytes: return "bytes";
    case Type::list: return "list of " + type_text(field.children[0]);
    case Type::structure: return "struct";
    case Type::dictionary: return type_text(field.children[0]);
    case Type::unsupported: break;
  }
  // clang-format on
  return unsupported_text(field.format);
}

}  // namespace headrace::detail
