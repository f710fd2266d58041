#pragma once

#include <string_view>
#include <vector>

#include "src/base/core/fail.h"
#include "src/base/core/suggest.h"

namespace headrace::detail {

/// The item whose `name` member is `name`, or null.
template <typename Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  for (const Item& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

/// The source called `name`; if there is none, a `UsageError` from `operation` lists the others.
template <typename Item>
const Item& source_named(const std::vector<Item>& sources, std::string_view name,
                         std::string_view operation) {
  if (const Item* source = find_named(sources, name)) return *source;
  std::vector<std::string_view> names;
  names.reserve(sources.size());
  for (const Item& source : sources) names.push_back(source.name);
  fail<UsageError>("{}: {}", operation, unknown_name("source", name, names));
}

}  // namespace headrace::detail
