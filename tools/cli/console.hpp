// Shows a running model's output to a person: progress as bars on a terminal and as plain lines in a pipe, the
// program's own output as it comes, and the model's rejections, which may be thousands, as counts at the end.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <map>
#include <string>
#include <string_view>

#include "stan_math_like/platform/stopwatch.hpp"

namespace stan_math_like::detail::cli {

class run_console {
 public:
  /// Without bars, a chain that stays within one tenth of its iterations gets a line this often.
  static constexpr double seconds_between_lines = 30;

  /// `bars` is the number of chains to draw a bar for; with 0, progress is shown as lines.
  run_console(std::ostream& results, std::ostream& notes, std::size_t bars);

  void take_line(std::string_view line);
  /// Takes the bars down and tells of the rejections and any error.
  void finish();

 private:
  struct progress {
    int percent = -1;
    std::string text;
    double shown_at = 0;
  };

  struct rejections {
    std::size_t count = 0;
    std::string last_reason;
  };

  bool take_rejection(std::string_view line);
  void report(const rejections& kind, std::string_view what, std::string_view meaning);
  bool take_progress(std::string_view line);
  void show(std::string_view line);
  void erase_bars();
  void draw_bars();

  std::ostream& results_;
  std::ostream& notes_;
  std::size_t bars_;
  std::size_t bars_shown_ = 0;
  stopwatch clock_;
  std::map<int, progress> chains_;
  bool past_settings_ = false;
  rejections starts_;
  rejections proposals_;
  rejections draws_;
  rejections* awaiting_reason_ = nullptr;
  std::string error_;
};

}  // namespace stan_math_like::detail::cli
