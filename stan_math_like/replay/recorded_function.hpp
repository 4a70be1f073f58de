// A function that is recorded once and then replayed. doc/replay.md says what it may do.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include "stan_math_like/replay/replayer.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"

namespace stan_math_like {

class recorded_function {
 public:
  /// `body` gets a column of `dimension` variables. All else that it reads must stay as it is.
  recorded_function(std::size_t dimension, std::function<var(const matrix_cl<var>&)> body)
      : dimension_(dimension), body_(std::move(body)) {}

  /// The value at `point`. Fills `gradient` unless it is empty. Several threads may call at once.
  double operator()(std::span<const double> point, std::span<double> gradient = {}) const;

  /// For `model::differentiate_twice`.
  bool differentiate_twice(hessian_query& asked) const;

  std::size_t dimension() const { return dimension_; }

  /// Of this thread's calls with a gradient, or else of those without.
  replay_report report(bool with_gradient = true) const { return replayers_[with_gradient ? 1 : 0].report(); }

 private:
  std::size_t dimension_;
  std::function<var(const matrix_cl<var>&)> body_;
  std::array<detail::replayer, 2> replayers_;
};

}  // namespace stan_math_like
