#pragma once

// The syntax shared by pipeline, model and optimizer text:
//
//   calls    = call { "|" call }
//   call     = name [ "(" [ argument { "," argument } ] ")" ]
//   argument = [ name "=" ] value
//   value    = number [ "/" number ] | name | quoted text | "[" [ value { "," value } ] "]" | calls
//
// A name alone is read as a word. Where calls are wanted, `Arguments` takes it for one.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

struct Call;

struct Value {
  enum class Kind { number, word, list, calls };

  Kind kind = Kind::number;
  double number = 0;
  std::string word;
  std::vector<Value> items;
  std::vector<Call> calls;
  /// Where it starts in the text.
  std::size_t place = 0;
};

struct Argument {
  /// Empty for an argument given by position.
  std::string name;
  Value value;
  std::size_t place = 0;
};

/// Text being read, and what to call it in errors, such as "pipeline". It owns neither.
struct CallText {
  std::string_view subject;
  std::string_view text;

  /// Throws a `UsageError` that shows the text with a mark under `place`.
  [[noreturn]] void fail_at(std::size_t place, std::string_view problem) const;
};

struct Call {
  std::string name{};
  std::vector<Argument> arguments{};
  std::size_t place = 0;
};

/// Reads calls joined by "|"; blank text has none.
std::vector<Call> parse_calls(const CallText& text);

/// Reads exactly one call.
Call parse_call(const CallText& text);

/// Short text that reads back as exactly `number`, as a fraction such as "1/255" if that is
/// shorter.
std::string number_text(double number);

/// Text that reads back as `word`, quoted if need be.
std::string word_text(std::string_view word);

/// As in "[features, mask]".
std::string words_text(const std::vector<std::string>& words);

/// "name(first, second)", or the name alone if there are no arguments.
std::string call_text(std::string_view name, const std::vector<std::string>& arguments);

}  // namespace headrace::detail
