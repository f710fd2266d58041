#include "datasets/arrow/roles.h"

#include <algorithm>

#include "datasets/list/list_columns.h"
#include "src/base/core/named.h"
#include "src/base/core/strings.h"
#include "src/codecs/formats.h"

namespace headrace::detail {
namespace {

using Type = ArrowField::Type;
using Role = ArrowColumn::Role;

/// A few damaged files at the start should not decide what a column holds.
constexpr std::size_t most_files_tried = 16;

bool is_file_structure(const ArrowField& field) {
  const auto is_member = [](const ArrowField& member) {
    const Type type = member.values().type;
    const Type wanted = member.name == "bytes" ? Type::bytes : Type::text;
    return (member.name == "bytes" || member.name == "path") &&
           (type == wanted || type == Type::null);
  };
  return find_named(field.children, "bytes") != nullptr &&
         std::ranges::all_of(field.children, is_member);
}

bool is_image_file(const StoredFile& file) {
  if (file.is_path) return names_image(file.contents);
  return starts_as_image({reinterpret_cast<const std::uint8_t*>(file.contents.data()),
                          std::min(file.contents.size(), signature_bytes)});
}

/// Whether one of the first `count` files of a column is an image.
bool starts_with_image(const ArrowBatch& sample, std::size_t column, std::size_t count) {
  for (std::size_t row = 0; row < sample.size() && count > 0; ++row) {
    const auto file = file_in(ArrowRow{&sample, static_cast<std::int64_t>(row)}[column]);
    if (!file || file->contents.empty()) continue;
    if (is_image_file(*file)) return true;
    --count;
  }
  return false;
}

}  // namespace

std::optional<StoredFile> file_in(const ArrowCell& cell) {
  if (cell.is_null()) return std::nullopt;
  if (cell.type() == Type::bytes || cell.type() == Type::text) {
    return StoredFile{cell.bytes(), cell.type() == Type::text};
  }
  std::optional<StoredFile> path;
  for (std::size_t number = 0; number < cell.field->children.size(); ++number) {
    const std::optional<StoredFile> member = file_in(cell.member(number).value());
    if (member && !member->is_path) return member;
    if (member) path = member;
  }
  return path;
}

Role role_of(const ArrowBatch& sample, std::size_t column) {
  const ArrowField& stored = *sample.columns[column].field;
  const ArrowField& field = stored.values();
  if (field.type == Type::list) {
    const Type leaf = stored.leaf().type;
    return leaf == Type::number || leaf == Type::boolean ? Role::array : Role::unsupported;
  }
  if (field.type == Type::bytes || (field.type == Type::structure && is_file_structure(field))) {
    const std::string name = lower_case(stored.name);
    const bool is_image = stored.feature == "Image" || name == "image" ||
                          starts_with_image(sample, column, most_files_tried);
    return is_image ? Role::image : Role::bytes;
  }
  if (field.type == Type::text && starts_with_image(sample, column, 1)) return Role::image_path;
  const bool is_nested = field.type == Type::structure || field.type == Type::dictionary;
  return is_nested || field.type == Type::unsupported ? Role::unsupported : Role::scalar;
}

}  // namespace headrace::detail
