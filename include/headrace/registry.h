#pragma once

#include <string>
#include <string_view>
#include <vector>

// What pipeline text can name, for programs that list or document it.

namespace headrace {

struct OptionDescription {
  std::string name;
  /// What it takes, in words, such as "number", "whole number", "bounds" or "names".
  std::string type;
  /// The words that it takes, where it takes one of a few.
  std::vector<std::string> choices;
  bool is_required = false;
  /// Whether it is usually given without its name. Text takes any option by position, but Python
  /// takes only these.
  bool is_positional = false;
  /// As pipeline text. It is empty for an option that is required, or unset by default.
  std::string default_text;
  /// Whole sentences; empty where the name says it all.
  std::string doc;
};

struct TransformerDescription {
  /// Its name in pipeline text.
  std::string name;
  /// Its class in C++ and Python, or for `recipe` its function.
  std::string class_name;
  /// The heading under which it is listed, such as "Crops".
  std::string group;
  /// One sentence that fits on a line.
  std::string summary;
  /// Its rule, in Markdown with one line for each paragraph and each item of a list.
  std::string details;
  /// Pipeline text that uses it.
  std::string example;
  /// The caption of the manual's picture `images/transformers/NAME.png`; empty if there is none.
  std::string picture;
  /// For each way to call it, the options in their order. Most have one way; `resize` has two.
  std::vector<std::vector<OptionDescription>> forms;
};

/// Every transformer that pipeline text can name, by group and then in alphabetical order.
std::vector<TransformerDescription> describe_transformers();

/// The transformer with this name or class. The name of a recipe gives `recipe`, with details that
/// show what that one expands to. An unknown name is a `UsageError` that suggests the nearest.
TransformerDescription describe_transformer(std::string_view name);

}  // namespace headrace
