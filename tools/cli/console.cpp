#include "tools/cli/console.hpp"

#include <algorithm>
#include <cstdio>
#include <ostream>
#include <utility>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::cli {
namespace {

constexpr int bar_width = 10;
constexpr int percent_between_lines = 10;

bool is_timing_line(std::string_view line) {
  return line.ends_with(" seconds (Warm-up)") || line.ends_with(" seconds (Sampling)") ||
         line.ends_with(" seconds (Total)");
}

}  // namespace

run_console::run_console(std::ostream& results, std::ostream& notes, std::size_t bars)
    : results_(results), notes_(notes), bars_(bars) {}

void run_console::take_line(std::string_view line) {
  past_settings_ = past_settings_ || line.empty();
  // The error that ends a run is its last message, and ours too. The program may print such a line as well.
  if (!error_.empty()) show(std::exchange(error_, ""));
  if (line.starts_with("Error: ")) {
    error_ = line;
    return;
  }
  if (line.empty() || take_rejection(line) || take_progress(line) || is_timing_line(line)) return;
  if (past_settings_ || line.find(": ") != std::string_view::npos) show(line);
}

void run_console::show(std::string_view line) {
  erase_bars();
  results_ << line << std::endl;
  draw_bars();
}

/// A heading is followed by its reason. A reason with no heading comes from the generated quantities.
bool run_console::take_rejection(std::string_view line) {
  constexpr std::string_view reason_mark = "Exception: ";
  if (line == "Rejecting initial value:" || line.starts_with("Informational Message: ")) {
    awaiting_reason_ = line.starts_with('R') ? &starts_ : &proposals_;
    ++awaiting_reason_->count;
  } else if (line.starts_with(reason_mark)) {
    if (awaiting_reason_ == nullptr) ++draws_.count;
    (awaiting_reason_ != nullptr ? *awaiting_reason_ : draws_).last_reason = line.substr(reason_mark.size());
    awaiting_reason_ = nullptr;
  } else if (awaiting_reason_ == &starts_ && line.starts_with("  ")) {
    starts_.last_reason = line.substr(2);
  } else {
    awaiting_reason_ = nullptr;
    return false;
  }
  return true;
}

bool run_console::take_progress(std::string_view line) {
  int chain = 1;
  int label_length = 0;
  const std::string text(line);
  std::sscanf(text.c_str(), "Chain [%d] %n", &chain, &label_length);
  long iteration = 0;
  long total = 0;
  int percent = 0;
  if (std::sscanf(text.c_str() + label_length, "Iteration: %ld / %ld [%d", &iteration, &total, &percent) != 3)
    return false;
  percent = std::clamp(percent, 0, 100);

  progress& state = chains_[chain];
  // The model's clock and ours differ by the time that a line takes to arrive.
  const bool is_news = state.percent < 0 || percent / percent_between_lines > state.percent / percent_between_lines ||
                       clock_.seconds() - state.shown_at > 0.9 * seconds_between_lines;
  const std::size_t pulse = line.find(") ");
  state.percent = percent;
  state.text = concat(iteration, '/', total, line.find("(Warmup)") != std::string_view::npos ? " warm-up" : " sampling",
                      pulse == std::string_view::npos ? "" : concat(',', line.substr(pulse + 1)));
  if (bars_ > 0) {
    erase_bars();
    draw_bars();
  } else if (is_news) {
    notes_ << concat("chain ", chain, ": ", percent, "% ", state.text, '\n') << std::flush;
    state.shown_at = clock_.seconds();
  }
  return true;
}

void run_console::erase_bars() {
  if (bars_shown_ > 0) notes_ << concat("\x1b[", bars_shown_, "F\x1b[J");
  bars_shown_ = 0;
}

void run_console::draw_bars() {
  std::string lines;
  for (const auto& [chain, state] : chains_) {
    if (bars_shown_ == bars_) break;
    const int filled = state.percent * bar_width / 100;
    lines += concat("chain ", chain, " [", std::string(filled, '#'), std::string(bar_width - filled, '.'), "] ",
                    state.text, '\n');
    ++bars_shown_;
  }
  // A line that wrapped could not be erased.
  if (!lines.empty()) notes_ << concat("\x1b[?7l", lines, "\x1b[?7h") << std::flush;
}

void run_console::report(const rejections& kind, std::string_view what, std::string_view meaning) {
  if (kind.count == 0) return;
  notes_ << concat("The model rejected ", kind.count, ' ', what, kind.count == 1 ? ". " : "s. ", meaning,
                   "The last reason:\n  ", kind.last_reason, '\n');
}

void run_console::finish() {
  erase_bars();
  report(starts_, "initial point", "");
  report(proposals_, "proposal", "A few, early in the warm-up, are harmless. ");
  report(draws_, "draw", "Their generated quantities are NaN. ");
  if (!error_.empty()) notes_ << error_ << '\n';
}

}  // namespace stan_math_like::detail::cli
