#include "tools/runner/line_watch.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "stan_math_like/plan/request.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/record/replay_cost.hpp"
#include "stan_math_like/rev/tape.hpp"
#include "stan_math_like/runtime/plan_text.hpp"

namespace stan_math_like::detail::runner {
namespace {

/// Visits lazy nodes from `root` down, as long as `goes_on` says so.
void walk_lazy_nodes(detail::node* root, function_ref<bool(detail::node*)> goes_on) {
  if (root == nullptr || root->kind == node_kind::stored || root->arity == 0 || !goes_on(root)) return;
  for (detail::node* const operand : std::span(root->operands, root->arity)) walk_lazy_nodes(operand, goes_on);
}

double sum_of_seconds(const std::map<int, double>& seconds) {
  double total = 0;
  for (const auto& [account, own] : seconds) total += own;
  return total;
}

}  // namespace

class line_watch::timed_step final : public replay_step {
 public:
  timed_step(line_watch& watch, int account, std::unique_ptr<replay_step> step)
      : watch_(watch), account_(account), step_(std::move(step)) {}

  bool forward(cell_memory cells) override {
    bool holds = false;
    timed([&] { holds = step_->forward(cells); });
    return holds;
  }
  void reverse(cell_memory cells) override {
    timed([&] { step_->reverse(cells); });
  }
  void finish() noexcept override { step_->finish(); }

 private:
  void timed(function_ref<void()> pass) {
    if (watch_.task_ != task::timing_steps) return pass();
    double& total = watch_.seconds_[account_];
    const double start = seconds_now();
    pass();
    total += seconds_now() - start - watch_.seconds_of_reading_;
    watch_.seconds_of_timing_ += 2 * watch_.seconds_of_reading_;
  }

  line_watch& watch_;
  int account_;
  std::unique_ptr<replay_step> step_;
};

line_watch::line_watch(int end_of_lines) : end_of_lines_(end_of_lines), seconds_of_reading_(HUGE_VAL) {
  constexpr int readings = 32;
  for (int trial = 0; trial < 16; ++trial) {
    const double start = seconds_now();
    for (int k = 1; k < readings; ++k) seconds_now();
    seconds_of_reading_ = std::min(seconds_of_reading_, (seconds_now() - start) / readings);
  }
  current_context().watch = this;
}

line_watch::~line_watch() { current_context().watch = nullptr; }

void line_watch::watch(task what, function_ref<void()> run) {
  const scoped_value doing(task_, what);
  const scoped_value running(is_running_, false);
  run();
  claims_.clear();
}

run_findings line_watch::watch_recording(function_ref<void()> run) {
  watch(task::recording, run);
  return std::exchange(recorded_, {});
}

run_findings line_watch::watch_tape(function_ref<void()> run) {
  watch(task::tape, run);
  return std::exchange(found_, {});
}

// The fastest batch is the one that other processes disturbed least.
std::map<int, double> line_watch::shares_of_time(bool is_replayed, function_ref<void()> run) {
  constexpr double seconds_in_all = 0.1, seconds_of_batch = 1e-3;
  std::map<int, double> best;
  double least = HUGE_VAL;
  for (const double end = seconds_now() + seconds_in_all; least == HUGE_VAL || seconds_now() < end;) {
    seconds_.clear();
    seconds_of_timing_ = 0;
    const double start = seconds_now();
    double elapsed = 0, runs = 0;
    watch(is_replayed ? task::timing_steps : task::timing_tape, [&] {
      for (; elapsed < seconds_of_batch; ++runs, elapsed = seconds_now() - start) {
        run();
        book([] {});
      }
    });
    if (elapsed / runs >= least) continue;
    least = elapsed / runs;
    best = seconds_;
    const double rest = elapsed - sum_of_seconds(seconds_) - seconds_of_timing_ - runs * seconds_of_reading_;
    if (!is_replayed) continue;
    for (const auto& [account, share] : scalar_shares_) best[account] += share * std::max(rest, 1e-12);
  }
  std::erase_if(best, [](const auto& entry) { return entry.second <= 0; });
  const double total = sum_of_seconds(best);
  for (auto& [account, seconds] : best) seconds /= total;
  return best;
}

std::set<int> line_watch::lines_of(int account) const {
  return account >= end_of_lines_ ? groups_[account - end_of_lines_] : std::set{account};
}

int line_watch::account_of(const std::set<int>& lines) {
  if (lines.size() <= 1) return lines.empty() ? 0 : *lines.begin();
  const auto index = std::ranges::find(groups_, lines) - groups_.begin();
  if (index == std::ssize(groups_)) groups_.push_back(lines);
  return end_of_lines_ + static_cast<int>(index);
}

void line_watch::start() {
  recording_ = this_thread.recorder;
  is_running_ = recording_ != nullptr ? task_ == task::recording : task_ == task::tape || task_ == task::timing_tape;
  at_ = {};
  found_ = {};
  claims_.clear();
  node_accounts_.clear();
  step_accounts_.clear();
  marked_size_ = 0;
  last_reading_ = seconds_now();
}

void line_watch::book(function_ref<void()> change) {
  if (is_in_watched_recording()) {
    node_accounts_.resize(recording_->scalars.size(), at_.account);
    step_accounts_.resize(recording_->steps.size(), at_.account);
  }
  if (task_ != task::timing_tape) return change();
  const double now = seconds_now();
  seconds_[at_.account] += now - last_reading_ - seconds_of_reading_;
  change();
  last_reading_ = seconds_now();
}

void line_watch::mark() {
  const auto resume = [this, line = at_.line, account = at_.account] { book([&] { at_ = {line, account}; }); };
  if (is_in_watched_recording()) {
    const std::size_t size = recording_->scalars.size() + recording_->variable_count();
    if (std::exchange(marked_size_, size) != size) recording_->on_reverse(resume);
  } else if (recording_ == nullptr && marked_size_ != tape_size()) {
    reverse_pass_callback(resume);
    marked_size_ = tape_size();
  }
}

// A function may run on a tape of its own, as for a solver. So on the tape, its time stays with the line that calls it.
void line_watch::enter_line(int line, bool is_in_function) {
  if (!is_running_) return;
  if (takes_notes()) found_.lines[line];
  outer_.push_back(at_);
  if (is_in_function && !is_in_watched_recording()) {
    at_.line = line;
    return;
  }
  book([&] {
    mark();
    at_ = {line, line};
  });
}

void line_watch::leave_line() {
  if (!is_running_) return;
  const auto leave = [&] {
    at_ = outer_.back();
    outer_.pop_back();
  };
  if (outer_.back().account == at_.account) return leave();
  book([&] {
    mark();
    leave();
  });
}

void line_watch::stop(const char* reason) {
  stop_reason_ = reason;
  stop_line_ = this_thread.location;
}

void line_watch::finish(recording& finished) {
  if (!std::exchange(is_running_, false)) return;
  book([] {});
  recorded_ = std::move(found_);
  scalar_shares_.clear();
  const auto total = static_cast<double>(cost_of_scalars(finished.scalars));
  for_each_scalar_cost(finished.scalars, [&](scalar_id node, std::size_t cost) {
    if (cost > 0) scalar_shares_[node_accounts_[node]] += static_cast<double>(cost) / total;
  });
  for (std::size_t k = 0; k < finished.steps.size(); ++k) {
    std::unique_ptr<replay_step>& step = finished.steps[k];
    if (step) step = std::make_unique<timed_step>(*this, step_accounts_[k], std::move(step));
  }
}

void line_watch::note(run_event what, std::string_view text, std::size_t first, std::size_t second) {
  if (!takes_notes() || (what == run_event::guard && open_checks > 0)) return;
  run_findings::tally& seen = found_.lines[at_.line].events[{what, std::string(text)}];
  const std::array numbers{first, second};
  if (seen.times++ == 0) seen.least = numbers;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    seen.least[k] = std::min(seen.least[k], numbers[k]);
    seen.most[k] = std::max(seen.most[k], numbers[k]);
  }
}

void line_watch::recall(run_event what, const void* site) {
  if (const auto lesson = lessons_.find(site); lesson != lessons_.end()) note(what, lesson->second, 0, 0);
}

void line_watch::claim(const array& x) {
  if (!is_running_ || !x || x.is_stored()) return;
  book([&] {
    walk_lazy_nodes(x.get(), [&](detail::node* n) { return claims_.try_emplace(n, share(n), at_.line).second; });
  });
}

void line_watch::enter_plan(const request& asked) {
  if (!is_running_) return;
  outer_.push_back(at_);
  if (at_.is_in_plan) return;
  book([&] {
    std::set<int> lines;
    std::unordered_set<const detail::node*> seen;
    const auto add_lines = [&](const array& root) {
      if (!root.is_stored() && !claims_.contains(root.get())) lines.insert(at_.line);
      walk_lazy_nodes(root.get(), [&](detail::node* n) {
        if (const auto claimed = claims_.find(n); claimed != claims_.end()) lines.insert(claimed->second.second);
        return seen.insert(n).second;
      });
    };
    std::ranges::for_each(asked.terms, add_lines);
    std::ranges::for_each(asked.outputs, add_lines);
    at_.only_checks = asked.terms.empty() && asked.outputs.empty();
    if (at_.only_checks) std::ranges::for_each(asked.checks, add_lines, &check_request::subject);
    lines.erase(0);
    if (is_in_watched_recording()) mark();
    at_.is_in_plan = true;
    at_.account = account_of(lines);
  });
}

void line_watch::note_plan(const plan& whole, plan_route route) {
  if (!takes_notes() || outer_.back().is_in_plan) return;
  std::vector<std::string> summary = plan_summary(whole);
  if (at_.only_checks) summary[0] = "checks only";
  if (route == plan_route::swept && summary.size() > 1) ++found_.plans[at_.account][summary];
  if (at_.only_checks) return;
  for (const int line : lines_of(at_.account)) found_.lines[line].routes.insert(route);
}

void line_watch::leave_plan() {
  if (!is_running_) return;
  book([&] {
    if (is_in_watched_recording()) mark();
    at_ = outer_.back();
    outer_.pop_back();
  });
}

}  // namespace stan_math_like::detail::runner
