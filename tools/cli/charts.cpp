#include "tools/cli/charts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

/// The rest is left for the caption.
constexpr double longest_bar_percent = 75;

// In pixels.
constexpr int chart_height = 150;
constexpr int top_margin = 8;
constexpr int bottom_margin = 24;
constexpr int side_margin = 24;
constexpr int label_margin = 64;
constexpr int mark_height = 9;
constexpr int scatter_size = 340;
constexpr int name_height = 16;

/// Maps values to pixels. Differences are halved first, since one between two doubles may overflow.
class chart_axis {
 public:
  chart_axis(const std::vector<std::vector<chart_point>>& lines, double chart_point::*value, int first_pixel,
             int last_pixel)
      : first_pixel_(first_pixel), last_pixel_(last_pixel) {
    for (const std::vector<chart_point>& line : lines) {
      for (const chart_point& point : line) {
        if (!std::isfinite(point.*value)) continue;
        least_ = std::min(least_, point.*value);
        greatest_ = std::max(greatest_, point.*value);
      }
    }
  }

  int first_pixel() const { return first_pixel_; }
  int last_pixel() const { return last_pixel_; }
  long pixel(double value) const {
    const double share = half_range() > 0 ? (value / 2 - least_ / 2) / half_range() : 0.5;
    return std::lround(first_pixel_ + share * (last_pixel_ - first_pixel_));
  }

  /// Multiples of 1, 2 or 5 times a power of ten, no more than `most` + 1 of them, with their labels.
  std::vector<std::pair<double, std::string>> ticks(int most) const {
    if (least_ > greatest_) return {};
    const double finest = half_range() / most * 2;
    const double size = std::max(std::fabs(least_), std::fabs(greatest_));
    if (finest <= 1e-15 * size || finest < 1e-300) return {{least_, number_text(least_, 6)}};
    const double power = std::pow(10, std::floor(std::log10(finest)));
    const double step = power * (finest <= power ? 1 : finest <= 2 * power ? 2 : finest <= 5 * power ? 5 : 10);
    const int digits = std::clamp(2 + static_cast<int>(std::log10(std::max(1.0, size / step))), 6, 17);
    std::vector<std::pair<double, std::string>> found;
    for (int k = 0; k <= most; ++k) {
      const double value = (std::ceil(least_ / step) + k) * step + 0.0;
      if (value <= greatest_) found.emplace_back(value, number_text(value, digits));
    }
    return found;
  }

 private:
  double half_range() const { return greatest_ / 2 - least_ / 2; }

  double least_ = std::numeric_limits<double>::max();
  double greatest_ = std::numeric_limits<double>::lowest();
  int first_pixel_;
  int last_pixel_;
};

markup axis_label(long x, long y, const char* anchor, const std::string& text) {
  return tag("text", {{"x", concat(x)}, {"y", concat(y)}, {"text-anchor", anchor}}, text);
}

markup drawn_axes(const chart_axis& across, const chart_axis& up, int most_ticks_across, bool has_y_axis) {
  const int left = across.first_pixel(), right = across.last_pixel(), foot = up.first_pixel();
  markup labels;
  std::string grid = concat('M', left, ',', foot, 'H', right);
  for (const auto& [value, text] : across.ticks(most_ticks_across)) {
    grid += concat('M', across.pixel(value), ',', foot, "v5");
    labels += axis_label(across.pixel(value), foot + 17, "middle", text);
  }
  for (const auto& [value, text] : up.ticks(5)) {
    if (!has_y_axis) break;
    grid += concat('M', left, ',', up.pixel(value), 'H', right);
    labels += axis_label(left - 6, up.pixel(value) + 4, "end", text);
  }
  return tag("path", {{"d", grid}}, {}) + labels;
}

/// Lines of no length, whose round ends are the dots.
std::string dots_at(const std::vector<chart_point>& points, const chart_axis& across, const chart_axis& up) {
  std::set<std::pair<long, long>> pixels;
  for (const chart_point& point : points) {
    if (std::isfinite(point.x) && std::isfinite(point.y)) pixels.emplace(across.pixel(point.x), up.pixel(point.y));
  }
  std::string path;
  for (const auto& [x, y] : pixels) path += concat('M', x, ',', y, "h0");
  return path;
}

std::string path_through(const std::vector<chart_point>& line, const chart_axis& across, const chart_axis& up) {
  std::string path;
  bool is_broken = true;
  for (const chart_point& point : line) {
    const bool is_finite = std::isfinite(point.x) && std::isfinite(point.y);
    if (is_finite) path += concat(is_broken ? 'M' : ' ', across.pixel(point.x), ',', up.pixel(point.y));
    is_broken = !is_finite;
  }
  return path;
}

}  // namespace

markup legend(const std::vector<std::string>& names) {
  markup keys;
  for (std::size_t k = 0; k < names.size(); ++k)
    keys += tag("span", {{"class", "key " + colour_class(k)}}, names[k]) + " ";
  return tag("p", {{"class", "note"}}, keys);
}

markup bar_chart(const std::vector<bar>& bars) {
  markup rows;
  for (const bar& row : bars) {
    markup parts;
    for (std::size_t k = 0; k < row.parts.size(); ++k) {
      if (!(row.parts[k] > 0)) continue;
      const std::string width = concat("width:", fixed_text(longest_bar_percent * row.parts[k], 2), '%');
      parts += tag("i", {{"class", colour_class(k)}, {"style", width}}, {});
    }
    rows += tag("div", row.label) + tag("div", {{"class", "bar"}}, parts + tag("span", row.caption)) + "\n";
  }
  return tag("div", {{"class", "bars"}}, rows);
}

markup drawn(const line_chart& chart) {
  const int left = chart.has_y_axis ? label_margin : side_margin;
  const int right = chart.width - side_margin;
  const int foot = chart_height - bottom_margin;
  const chart_axis across(chart.lines, &chart_point::x, left, right);
  const chart_axis up(chart.lines, &chart_point::y, foot, top_margin);

  markup content = tag("title", chart.description) + drawn_axes(across, up, chart.width / 70, chart.has_y_axis);
  for (std::size_t k = 0; k < chart.lines.size(); ++k)
    content +=
        tag("path", {{"class", "curve " + colour_class(k)}, {"d", path_through(chart.lines[k], across, up)}}, {});

  std::set<long> marked;
  for (const double x : chart.marks) marked.insert(across.pixel(x));
  std::string marks;
  for (const long x : marked) marks += concat('M', x, ',', foot, "v-", mark_height);
  if (!marks.empty()) content += tag("path", {{"class", "mark"}, {"d", marks}}, {});
  const std::string box = concat("0 0 ", chart.width, ' ', chart_height);
  return tag("svg", {{"role", "img"}, {"width", concat(chart.width)}, {"viewBox", box}}, content) + "\n";
}

markup drawn(const scatter_chart& chart) {
  const int right = scatter_size - side_margin;
  const int foot = scatter_size - bottom_margin - name_height;
  const std::vector points{chart.plain, chart.marked};
  const chart_axis across(points, &chart_point::x, label_margin, right);
  const chart_axis up(points, &chart_point::y, foot, top_margin + name_height);
  const markup content = tag("title", concat(chart.y_name, " against ", chart.x_name)) +
                         drawn_axes(across, up, 4, true) + axis_label(4, name_height - 4, "start", chart.y_name) +
                         axis_label(right, scatter_size - 8, "end", chart.x_name) +
                         tag("path", {{"class", "dots c0"}, {"d", dots_at(chart.plain, across, up)}}, {}) +
                         tag("path", {{"class", "dots mark"}, {"d", dots_at(chart.marked, across, up)}}, {});
  const std::string box = concat("0 0 ", scatter_size, ' ', scatter_size);
  return tag("svg", {{"role", "img"}, {"width", concat(scatter_size)}, {"viewBox", box}}, content) + "\n";
}

}  // namespace stan_math_like::detail::cli
