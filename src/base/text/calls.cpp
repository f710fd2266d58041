#include "src/base/text/calls.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/base/core/fail.h"

namespace headrace::detail {
namespace {

constexpr int deepest_list = 8;
constexpr int deepest_call = 16;

bool starts_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

bool continues_name(char letter) {
  return starts_name(letter) || (letter >= '0' && letter <= '9');
}

class Parser {
 public:
  explicit Parser(const CallText& source) : source_(source), text_(source.text) {}

  std::vector<Call> calls() {
    if (skip_space() == text_.size()) return {};
    std::vector<Call> result = joined_calls();
    if (skip_space() != text_.size()) expected("'|' or the end");
    return result;
  }

 private:
  std::vector<Call> joined_calls() {
    if (++call_depth_ > deepest_call) source_.fail_at(place_, "calls are nested too deeply");
    std::vector<Call> result;
    do {
      result.push_back(call());
    } while (accept('|'));
    --call_depth_;
    return result;
  }

  /// Whether a name comes next, and then arguments or another call. It reads nothing.
  bool starts_calls() {
    const std::size_t start = place_;
    const bool found = !name().empty() && (accept('(') || accept('|'));
    place_ = start;
    return found;
  }

  Call call() {
    Call result{.place = skip_space()};
    result.name = name();
    if (result.name.empty()) expected("a name");
    if (accept('(')) until(')', [&] { result.arguments.push_back(argument()); });
    return result;
  }

  Argument argument() {
    Argument result;
    result.place = skip_space();
    result.name = name();
    if (result.name.empty() || !accept('=')) {
      result.name.clear();
      place_ = result.place;
    }
    result.value = value(0);
    return result;
  }

  Value value(int depth) {
    Value result;
    result.place = skip_space();
    if (accept('[')) {
      if (depth == deepest_list) source_.fail_at(result.place, "lists are nested too deeply");
      result.kind = Value::Kind::list;
      until(']', [&] { result.items.push_back(value(depth + 1)); });
    } else if (starts_calls()) {
      result.kind = Value::Kind::calls;
      result.calls = joined_calls();
    } else if (peek() == '"' || peek() == '\'' || starts_name(peek())) {
      result.kind = Value::Kind::word;
      result.word = starts_name(peek()) ? name() : quoted();
    } else {
      result.number = number();
      if (accept('/')) result.number /= number();
      if (!std::isfinite(result.number)) source_.fail_at(result.place, "this is no finite number");
    }
    return result;
  }

  /// Reads items with commas between them, and then `close`.
  template <typename ReadItem>
  void until(char close, const ReadItem& read_item) {
    while (!accept(close)) {
      read_item();
      if (!accept(',') && peek() != close) expected(fmt::format("',' or '{}'", close));
    }
  }

  double number() {
    accept('+');
    double result = 0;
    const auto [end, error] = std::from_chars(text_.data() + place_, text_.end(), result);
    if (error == std::errc::result_out_of_range) source_.fail_at(place_, "this is out of range");
    if (error != std::errc()) expected("a value");
    place_ = end - text_.data();
    return result;
  }

  std::string name() {
    const std::size_t start = place_;
    if (!starts_name(peek())) return {};
    while (continues_name(peek())) ++place_;
    return std::string(text_.substr(start, place_ - start));
  }

  std::string quoted() {
    const std::size_t start = place_++;
    std::string word;
    for (; peek() != text_[start]; ++place_) {
      if (peek() == '\\') ++place_;
      if (place_ >= text_.size()) source_.fail_at(start, "this quote is never closed");
      word += text_[place_];
    }
    ++place_;
    return word;
  }

  char peek() const { return place_ < text_.size() ? text_[place_] : '\0'; }

  std::size_t skip_space() {
    place_ = std::min(text_.find_first_not_of(" \t\r\n", place_), text_.size());
    return place_;
  }

  bool accept(char symbol) {
    skip_space();
    if (peek() != symbol) return false;
    ++place_;
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    source_.fail_at(place_, fmt::format("expected {}", what));
  }

  const CallText& source_;
  std::string_view text_;
  std::size_t place_ = 0;
  int call_depth_ = 0;
};

}  // namespace

void CallText::fail_at(std::size_t place, std::string_view problem) const {
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char letter) { return letter < ' '; }, ' ');
  // In UTF-8, a letter's bytes after its first are all 10xxxxxx.
  const auto column = std::ranges::count_if(
      text.substr(0, place), [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
  fail<UsageError>("{}, column {}: {}\n  {}\n  {}^", subject, column + 1, problem, line,
                   std::string(column, ' '));
}

std::vector<Call> parse_calls(const CallText& text) {
  return Parser(text).calls();
}

Call parse_call(const CallText& text) {
  std::vector<Call> calls = parse_calls(text);
  if (calls.empty()) text.fail_at(0, "expected a name");
  if (calls.size() > 1) text.fail_at(calls[1].place, fmt::format("expected one {}", text.subject));
  return std::move(calls[0]);
}

std::string number_text(double number) {
  std::string decimal = fmt::format("{}", number);
  for (int numerator = 1; numerator < 10 && number != 0; ++numerator) {
    const double denominator = std::round(numerator / std::abs(number));
    if (denominator == 0 || numerator / denominator != std::abs(number)) continue;
    std::string fraction = fmt::format("{}/{}", number < 0 ? -numerator : numerator, denominator);
    if (fraction.size() + 2 < decimal.size()) return fraction;
  }
  return decimal;
}

std::string word_text(std::string_view word) {
  if (!word.empty() && starts_name(word[0]) && std::ranges::all_of(word, continues_name)) {
    return std::string(word);
  }
  std::string text = "\"";
  for (const char letter : word) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

std::string words_text(const std::vector<std::string>& words) {
  std::vector<std::string> texts(words.size());
  std::ranges::transform(words, texts.begin(), word_text);
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string call_text(std::string_view name, const std::vector<std::string>& arguments) {
  if (arguments.empty()) return std::string(name);
  return fmt::format("{}({})", name, fmt::join(arguments, ", "));
}

}  // namespace headrace::detail
