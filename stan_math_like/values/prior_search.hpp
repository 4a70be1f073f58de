// Finds the densities of a location and a scale whose variate is a coordinate of the unconstrained point.
//
// A variate is known by its value, which survives any indexing, reshaping or call. Coordinates that are equal may be
// mistaken for each other, so what is found is a hint, and must not decide a density.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail::lang {

/// It listens while the thread's `culprit_search` points to it.
class prior_search {
 public:
  using listener = std::function<void(std::size_t coordinate, double location, double scale)>;

  prior_search(std::span<const double> point, listener found);

  static void look_at(const primitive& row, std::span<const var> operands);
  static void look_at(const primitive& row, std::span<const array> operands);

 private:
  std::optional<std::size_t> coordinate_of(double variate, bool is_logged) const;

  std::vector<std::pair<double, std::size_t>> sorted_;
  listener found_;
};

/// Wherever a row that may be a density is applied to scalars or to arrays.
template <typename Operand>
void show_density(const primitive& row, std::span<const Operand> operands) {
  if (this_thread.culprit != nullptr) [[unlikely]] {
    prior_search::look_at(row, operands);
  }
}

}  // namespace stan_math_like::detail::lang
