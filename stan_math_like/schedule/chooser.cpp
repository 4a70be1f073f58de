#include "stan_math_like/schedule/chooser.hpp"

#include <algorithm>
#include <utility>

namespace stan_math_like::detail {
namespace {

/// Another place must take less than this share of the time to win.
constexpr double hysteresis = 0.97;
/// A place that is this many times slower or faster needs few runs to show it.
constexpr double clear_ratio = 1.5;
/// Runs that take this long together are not accidents, however few they are.
constexpr double conclusive_seconds = 0.5;
/// Idle cores and devices take some milliseconds to reach their speed.
constexpr double shortest_trial = 0.005;
/// A loser waits for this many times the cost of its trial, times its backoff.
constexpr double usual_wait = 40;
/// Or for this many, once the winner has become clearly slower than the loser was.
constexpr double shortest_wait = 20;
constexpr double most_backoff = 16;

double next_backoff(double backoff, double times_slower) {
  return std::min(backoff * (times_slower > clear_ratio ? 4 : 2), most_backoff);
}

}  // namespace

void chooser::recent_times::add(run_cost next) {
  if (!std::exchange(is_warm, true)) return;  // The first run makes plans, and finds the caches cold.
  runs[count++ % window] = next;
  seconds += next.work + next.moving;
}

double chooser::recent_times::median(double run_cost::*part) const {
  std::array<double, window> sorted{};
  const std::size_t size = std::clamp<std::size_t>(count, 1, window);
  for (std::size_t k = 0; k < size; ++k) sorted[k] = part != nullptr ? runs[k].*part : runs[k].work + runs[k].moving;
  // Of two middle values the lower is taken, since an outlier is always too slow.
  std::nth_element(sorted.begin(), sorted.begin() + (size - 1) / 2, sorted.begin() + size);
  return sorted[(size - 1) / 2];
}

chooser::rival& chooser::rival_at(std::size_t place) {
  if (rivals_.size() <= place) rivals_.resize(place + 1);
  return rivals_[place];
}

bool chooser::is_settled() const {
  return settled_.count >= window || static_cast<double>(settled_.count) * settled_.median() >= conclusive_seconds;
}

std::optional<double> chooser::typical(std::size_t place) const {
  if (place == current_ && settled_.count > 0) return settled_.median();
  return place < rivals_.size() ? rivals_[place].typical : std::nullopt;
}

bool chooser::is_due(std::size_t place) const {
  if (place >= rivals_.size()) return true;
  const rival& loser = rivals_[place];
  const bool looks_faster = loser.typical && clear_ratio * *loser.typical < settled_.median();
  return spent_ - loser.tried_at >= (looks_faster ? shortest_wait : usual_wait * loser.backoff) * loser.trial_seconds;
}

void chooser::charge(std::size_t place, double seconds) {
  (place == current_ ? spent_ : rival_at(place).trial_seconds) += seconds;
}

void chooser::record(std::size_t place, run_cost cost) {
  if (place == current_) return settled_.add(cost);
  if (place != trial_) return;
  tried_.add(cost);
  if (trial_is_decided()) end_trial();
}

void chooser::start_trial(std::size_t place) {
  trial_ = place;
  tried_ = {};
  rival_at(place).trial_seconds = 0;
}

void chooser::drop_trial() {
  if (!trial_) return;
  rival& untested = rival_at(*trial_);
  untested.tried_at = spent_;
  untested.trial_seconds = std::max(untested.trial_seconds, shortest_trial);
  trial_.reset();
}

void chooser::put_off_trial() {
  if (trial_) rival_at(*trial_).trial_seconds = tried_.seconds;
  drop_trial();
}

bool chooser::trial_is_decided() const {
  if (tried_.count == 0 || tried_.seconds < shortest_trial) return false;
  const double ours = settled_.median();
  const double theirs = tried_.median();
  const bool is_conclusive = static_cast<double>(tried_.count) * theirs >= conclusive_seconds;
  if (theirs > clear_ratio * ours || ours > clear_ratio * theirs) return tried_.count >= 4 || is_conclusive;
  return tried_.count >= window || (tried_.count >= 5 && is_conclusive);
}

void chooser::end_trial() {
  const std::size_t place = *trial_;
  drop_trial();
  const double ours = settled_.median();
  const double theirs = tried_.median();
  if (theirs < hysteresis * ours) {
    const std::size_t loser = current_;
    move_to(place);
    settled_ = tried_;
    // Its trial will take about as many runs as this one did.
    const double runs = std::min(static_cast<double>(tried_.count), std::max(1.0, conclusive_seconds / ours)) + 1;
    rivals_[loser].trial_seconds = std::max(shortest_trial, runs * ours);
    rivals_[loser].backoff = next_backoff(0.5, ours / theirs);
    return;
  }
  rival& loser = rivals_[place];
  loser.backoff = next_backoff(loser.typical ? loser.backoff : 0.5, theirs / ours);
  loser.typical = theirs;
  loser.lost_by_moving = tried_.median(&run_cost::work) < hysteresis * typical_work();
}

void chooser::move_to(std::size_t place) {
  drop_trial();
  const std::optional<double> before = typical(current_);
  rival_at(current_) = {before, std::max(shortest_trial, window * before.value_or(0)), spent_, 1, false};
  current_ = place;
  settled_ = {};
}

}  // namespace stan_math_like::detail
