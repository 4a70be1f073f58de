// Picks the place for one section from its measured times. It reads no clock and knows no device, so tests can feed it.
//
// The section stays where it is, and now and then tries another place for a few runs. A place is due again only once
// the time spent since its last trial is many times what that trial cost, which bounds the share of trials in any run.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

namespace stan_math_like::detail {

/// Place 0 is the host, and place k is the k-th of `device_kinds`, counted from 1.
inline constexpr std::size_t host_place = 0;

/// The seconds of one run, forward and reverse, without one-time costs.
struct run_cost {
  double work = 0;
  /// Moving whole arrays, wherever the thread did so since the section's last run: a neighbour may have to fetch what
  /// this section left on a device.
  double moving = 0;
};

class chooser {
 public:
  std::size_t current() const { return current_; }
  std::optional<std::size_t> on_trial() const { return trial_; }

  /// All the seconds of the section, trials apart.
  double spent() const { return spent_; }
  /// Whether the current place has been timed often enough to compare another with it.
  bool is_settled() const;
  /// The median time of a run at a place, if it has been timed there.
  std::optional<double> typical(std::size_t place) const;
  /// The same for the current place, without `moving`.
  double typical_work() const { return settled_.median(&run_cost::work); }

  /// Whether a place has never been tried, or has waited long enough since.
  bool is_due(std::size_t place) const;
  /// Whether it lost its last trial, but would have won had its neighbours been there too.
  bool lost_by_moving(std::size_t place) const { return place < rivals_.size() && rivals_[place].lost_by_moving; }

  /// Counts what a run at a place took, one-time costs and all.
  void charge(std::size_t place, double seconds);
  /// Takes a run as evidence. This may end a trial, and change `current`.
  void record(std::size_t place, run_cost cost);

  void start_trial(std::size_t place);
  /// Ends the trial with no verdict.
  void drop_trial();
  /// The same, for a trial that something else has disturbed. Its one-time costs are paid, so it is soon due again.
  void put_off_trial();
  /// Changes place with no trial.
  void move_to(std::size_t place);

 private:
  static constexpr std::size_t window = 15;

  /// The latest times at one place. Their median ignores outliers, and follows a lasting change.
  struct recent_times {
    std::array<run_cost, window> runs{};
    std::size_t count = 0;
    double seconds = 0;
    bool is_warm = false;

    void add(run_cost next);
    double median(double run_cost::*part = nullptr) const;
  };

  struct rival {
    std::optional<double> typical;
    double trial_seconds = 0;
    double tried_at = 0;  // In `spent`.
    double backoff = 1;
    bool lost_by_moving = false;
  };

  rival& rival_at(std::size_t place);
  bool trial_is_decided() const;
  void end_trial();

  std::size_t current_ = host_place;
  std::optional<std::size_t> trial_;
  recent_times settled_;
  recent_times tried_;
  std::vector<rival> rivals_;
  double spent_ = 0;
};

}  // namespace stan_math_like::detail
