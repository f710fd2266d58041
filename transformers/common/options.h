#pragma once

// The options that several transformers share: reading them from text, checking them, printing them
// back and drawing from them. Each check throws a `UsageError` that names `step`.

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/schema.h"
#include "headrace/transformers.h"
#include "src/base/text/arguments.h"

namespace headrace::detail {

Resample read_resample(Arguments& arguments, Resample usual);

/// `[low, high]`, or one number for both.
Bounds read_bounds(Arguments& arguments, std::string_view name, Bounds usual);
Bounds bounds_of(std::string_view name, std::span<const double> numbers);

double checked_probability(std::string_view step, double probability);

/// Both bounds must be finite, in order and within `limits`.
Bounds checked_bounds(std::string_view step, std::string_view name, Bounds bounds, Bounds limits);

/// The same for bounds that must be above 0.
Bounds checked_positive(std::string_view step, std::string_view name, Bounds bounds);

/// There must be at least one, and all finite.
std::vector<double> checked_values(std::string_view step, std::string_view name,
                                   std::vector<double> values);

/// Whether a value is one of a type, but for a float's rounding.
bool can_hold(DType dtype, double value);

/// Each value must be one of the source's type. Throws `BadImage` if they do not suit its channels.
void check_fill(std::string_view step, std::span<const double> fill, const SourceSpec& source);

/// A step's arguments as text.
class ArgumentList {
 public:
  ArgumentList(std::initializer_list<int> required = {});

  template <typename Value>
  ArgumentList& add(const Value& value) {
    parts_.push_back(text_of(value));
    return *this;
  }

  /// Leaves out a value that is the usual one.
  template <typename Value>
  ArgumentList& add(std::string_view name, const Value& value, const Value& usual) {
    if (value != usual) parts_.push_back(std::string(name) + "=" + text_of(value));
    return *this;
  }

  std::vector<std::string> parts() const { return parts_; }

 private:
  static std::string text_of(double number);
  static std::string text_of(int number);
  static std::string text_of(bool flag);
  static std::string text_of(std::string_view word);
  static std::string text_of(Resample filter);
  static std::string text_of(Bounds bounds);
  static std::string text_of(const Jitter& jitter);
  static std::string text_of(const std::vector<double>& numbers);

  std::vector<std::string> parts_;
};

double draw_within(Random& draws, Bounds bounds);

/// Draws rectangles as torchvision does: a share of an area, and a ratio of the sides.
class RectangleDraw {
 public:
  /// After this many that do not fit, torchvision gives up.
  static constexpr int tries = 10;

  /// Whole numbers, which may be far too large for the image. The ratio is `first / second`.
  struct Sides {
    double first;
    double second;
  };

  RectangleDraw(std::string_view step, Bounds scale, Bounds ratio);

  Sides operator()(Random& draws, double area) const;

  Bounds scale() const { return scale_; }
  Bounds ratio() const { return ratio_; }

 private:
  Bounds scale_;
  Bounds ratio_;
  Bounds log_ratio_;
};

}  // namespace headrace::detail
