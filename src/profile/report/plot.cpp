#include "src/profile/report/plot.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "src/base/text/escape.h"

namespace headrace::detail {
namespace {

constexpr int line_colors = 4;

/// False for what is not finite too.
bool is_drawable(const Plot::Point& point) {
  return std::abs(point.x) < 1e300 && std::abs(point.y) < 1e300;
}

Axis axis_over(const Plot& plot, double Plot::Point::*coordinate, Axis::Scale scale,
               bool from_zero) {
  const bool is_logarithmic = scale == Axis::Scale::logarithmic;
  std::vector<double> values;
  if (from_zero && !is_logarithmic) values.push_back(0);
  for (const Plot::Line& line : plot.lines) {
    for (const Plot::Point& point : line.points) {
      const double value = point.*coordinate;
      if (is_drawable(point) && (value > 0 || !is_logarithmic)) values.push_back(value);
    }
  }
  if (values.empty()) values.push_back(1);
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high, scale};
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot)
      : plot_(plot),
        width_(plot.is_wide ? 1040 : 500),
        x_axis_(axis_over(plot, &Plot::Point::x, plot.x_scale, false)),
        y_axis_(axis_over(plot, &Plot::Point::y, plot.y_scale, plot.y_starts_at_zero)) {}

  std::string svg() const {
    std::string text = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)",
                                   width_, height, html_text(plot_.title));
    text += axes();
    for (std::size_t i = 0; i < plot_.lines.size(); ++i) text += line(plot_.lines[i], i);
    for (const Plot::Mark& mark : plot_.marks) {
      text += fmt::format(R"(<path class="mark" d="M{:.1f} {}V{}"/>)", x(mark.x), top, bottom);
      text += label(x(mark.x), top - 5, "middle", mark.label);
    }
    return text + "</svg>";
  }

 private:
  static constexpr int height = 230;
  static constexpr int left = 56;
  static constexpr int right_margin = 20;
  static constexpr int top = 18;
  static constexpr int bottom = height - 38;

  double x(double value) const {
    return left + x_axis_.place(value) * (width_ - left - right_margin);
  }
  double y(double value) const { return bottom - y_axis_.place(value) * (bottom - top); }

  static std::string label(double x, double y, std::string_view anchor, std::string_view text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       html_text(text));
  }

  std::string axes() const {
    std::string text = label((left + width_) / 2.0, height - 4, "middle", plot_.x_label);
    for (const double tick : y_axis_.ticks()) {
      text += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, y(tick),
                          width_ - right_margin);
      text += label(left - 6, y(tick) + 4, "end", fmt::format("{:.7g}", tick));
    }
    for (const double tick : x_axis_.ticks()) {
      text += label(x(tick), bottom + 16, "middle", fmt::format("{:.9g}", tick));
    }
    return text;
  }

  std::string line(const Plot::Line& line, std::size_t number) const {
    std::string points;
    std::size_t count = 0;
    for (const Plot::Point& point : line.points) {
      if (!is_drawable(point)) continue;
      points += fmt::format("{:.1f},{:.1f} ", x(point.x), y(point.y));
      ++count;
    }
    // A lone point, twice, is drawn as a dot.
    return fmt::format(R"(<polyline class="c{}{}" points="{}"/>)", number % line_colors,
                       line.is_filled ? " filled"
                       : count == 1   ? " dot"
                                      : "",
                       count == 1 ? points + points : points);
  }

  const Plot& plot_;
  int width_;
  Axis x_axis_;
  Axis y_axis_;
};

}  // namespace

std::string figure_of(const Plot& plot) {
  std::string legend;
  for (std::size_t i = 0; i < plot.lines.size(); ++i) {
    legend += fmt::format(R"(<span><i class="c{}"></i>{}</span>)", i % line_colors,
                          html_text(plot.lines[i].name));
  }
  return fmt::format("<figure{}><h2>{}</h2><figcaption>{}</figcaption>{}</figure>\n",
                     plot.is_wide ? R"( class="wide")" : "", html_text(plot.title), legend,
                     Drawing(plot).svg());
}

}  // namespace headrace::detail
