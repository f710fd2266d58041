#pragma once

#include <string>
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
  /// Its name in pipeline text, and that of its class in C++ and Python.
  std::string name;
  std::string class_name;
  /// Whole sentences, of which the first can stand alone.
  std::string summary;
  /// For each way to call it, the options in their order. Most have one way; `resize` has two.
  std::vector<std::vector<OptionDescription>> forms;
};

/// Every transformer that pipeline text can name, in alphabetical order.
std::vector<TransformerDescription> describe_transformers();

}  // namespace headrace
