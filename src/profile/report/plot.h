#pragma once

#include <string>
#include <vector>

#include "src/profile/report/axis.h"

namespace headrace::detail {

struct Plot {
  struct Point {
    double x;
    double y;
  };

  struct Line {
    std::string name{};
    /// Points that are not finite are left out.
    std::vector<Point> points{};
    /// Shades what lies under it.
    bool is_filled = false;
  };

  /// A labelled upright line.
  struct Mark {
    double x;
    std::string label;
  };

  std::string title{};
  std::string x_label{};
  Axis::Scale x_scale = Axis::Scale::whole_numbers;
  Axis::Scale y_scale = Axis::Scale::linear;
  bool y_starts_at_zero = true;
  /// It takes a row of the page, and not half of one.
  bool is_wide = false;
  std::vector<Line> lines{};
  std::vector<Mark> marks{};
};

/// A `<figure>` with a legend and an SVG drawing, for the styles of html.cpp.
std::string figure_of(const Plot& plot);

}  // namespace headrace::detail
