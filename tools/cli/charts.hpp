// Charts for the HTML pages.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/cli/html.hpp"

namespace stan_math_like::detail::cli {

/// Names the colours, from the first on.
markup legend(const std::vector<std::string>& names);

struct bar {
  std::string label;
  /// Lengths laid end to end, one for each colour. The chart's whole width is 1.
  std::vector<double> parts;
  std::string caption;
};

markup bar_chart(const std::vector<bar>& bars);

struct chart_point {
  double x;
  double y;
};

struct line_chart {
  std::string description;
  int width;
  /// One for each colour. A point that is not finite breaks the line.
  std::vector<std::vector<chart_point>> lines{};
  /// Values of x that get a tick at the foot.
  std::vector<double> marks{};
  bool has_y_axis = true;
};

markup drawn(const line_chart& chart);

struct scatter_chart {
  std::string x_name;
  std::string y_name;
  /// A point that is not finite is left out.
  std::vector<chart_point> plain{};
  /// These are red, and lie on top.
  std::vector<chart_point> marked{};
};

markup drawn(const scatter_chart& chart);

}  // namespace stan_math_like::detail::cli
