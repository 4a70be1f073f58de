// Measures what single precision does to a chain's energy, at the points that the chain visits.
//
// A chain in floats samples the density that floats give, exactly. An error that is the same everywhere does no harm,
// so what counts is how the error differs between two draws: with a spread of s, no mean moves by more than about s
// posterior standard deviations. A wrong gradient only costs acceptance, by the work that it does between the two.
#pragma once

#include <span>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/samplers/checkpoint.hpp"

namespace stan_math_like::detail {

class energy_gauge {
 public:
  static constexpr std::size_t window = 8;

  /// Takes the gradient at `point` in both precisions. False, with nothing done, if the last point was the same.
  bool measure(const model& target, std::span<const double> point);

  bool is_full() const { return errors_.size() == window; }
  /// Between the last two points, and the root mean square over the window. Both are 0 before the second point.
  double last_error() const { return errors_.empty() ? 0 : errors_.back(); }
  double typical_error() const;
  /// Whether floats have changed any bit, and so were used at all.
  bool has_seen_singles() const { return has_seen_singles_; }

  void exchange(state_archive& archive) {
    archive(point_, gradient_error_, density_error_, errors_, has_seen_singles_);
  }

 private:
  std::vector<double> point_;
  std::vector<double> gradient_error_;
  double density_error_ = 0;
  std::vector<double> errors_;
  bool has_seen_singles_ = false;
};

}  // namespace stan_math_like::detail
