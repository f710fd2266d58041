#pragma once

#include <sstream>
#include <string>

namespace headrace::bench {

/// A `name=value` from the command line.
class Argument {
 public:
  explicit Argument(std::string text) : text_(std::move(text)) {}

  /// Gives the value to `setting` if the argument has this name.
  void offer(const std::string& name, auto& setting) {
    if (text_.starts_with(name + '=')) is_taken_ = parse(text_.substr(name.size() + 1), setting);
  }

  bool is_taken() const { return is_taken_; }

 private:
  static bool parse(const std::string& value, std::string& setting) {
    setting = value;
    return true;
  }

  static bool parse(const std::string& value, auto& setting) {
    std::istringstream stream(value);
    return !value.starts_with('-') && stream >> setting && stream.eof();
  }

  std::string text_;
  bool is_taken_ = false;
};

}  // namespace headrace::bench
