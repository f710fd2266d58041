#include "datasets/annotated/yaml_names.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "src/base/core/fail.h"
#include "src/base/core/strings.h"

namespace headrace::detail {
namespace {

void skip(std::string_view& text, std::size_t letters) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n", letters), text.size()));
}

/// Within single quotes, two stand for one.
std::string take_single_quoted(std::string_view& text) {
  std::string word;
  while (text.starts_with('\'')) {
    const std::string_view part = text.substr(0, text.find('\'', 1));
    word += part.substr(word.empty() ? 1 : 0);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return word;
}

/// Its escapes are JSON's, and "\xE9" for "\u00E9".
std::string take_double_quoted(std::string_view& text, const std::string& path) {
  std::string json = "\"";
  std::size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    json += text[at];
    if (text[at] != '\\' || at + 1 == text.size()) continue;
    ++at;
    json += text[at] == 'x' ? "u00" : text.substr(at, 1);
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  const auto word = nlohmann::json::parse(json + '"', nullptr, /*allow_exceptions=*/false);
  if (!word.is_string()) fail<DataError>("{}: a name in double quotes is damaged", path);
  return word;
}

/// A plain word ends at a comment or at one of `ends`.
std::string take_word(std::string_view& text, std::string_view ends, const std::string& path) {
  if (text.starts_with('\'')) return take_single_quoted(text);
  if (text.starts_with('"')) return take_double_quoted(text, path);
  std::string_view word = text.substr(0, text.find_first_of(ends));
  word = word.substr(0, word.find(" #"));
  text.remove_prefix(word.size());
  return std::string(without_spaces(word));
}

void skip_comments(std::string_view& text) {
  for (skip(text, 0); text.starts_with('#');) skip(text, text.find('\n'));
}

/// Whether an entry starts with a number, which must be `number`.
bool take_number(std::string_view& text, std::size_t number, const std::string& path) {
  if (text.empty() || text[0] < '0' || text[0] > '9') return false;
  const std::string key = std::to_string(number) + ':';
  if (!text.starts_with(key)) {
    fail<DataError>("{}: expected its names in the order of their numbers, from 0", path);
  }
  skip(text, key.size());
  return true;
}

}  // namespace

std::vector<std::string> yaml_names(const std::string& text, const std::string& path) {
  const std::size_t key = ('\n' + text).find("\nnames:");
  if (key == std::string::npos) return {};
  std::string_view rest = std::string_view(text).substr(key + 6);
  skip_comments(rest);
  std::vector<std::string> names;
  const bool is_map = rest.starts_with('{');
  if (is_map || rest.starts_with('[')) {
    do {
      skip(rest, 1);
      skip_comments(rest);
      if (is_map) take_number(rest, names.size(), path);
      if (std::string name = take_word(rest, ",]}", path); !name.empty()) names.push_back(name);
      skip_comments(rest);
    } while (rest.starts_with(','));
    return names;
  }
  while (rest.starts_with("- ") || take_number(rest, names.size(), path)) {
    if (rest.starts_with("- ")) skip(rest, 1);
    names.push_back(take_word(rest, "\r\n", path));
    skip_comments(rest);
  }
  return names;
}

}  // namespace headrace::detail
