// Second derivatives of a model's log density: exact where the model has them, and else differences of its gradient.
#pragma once

#include <span>
#include <string_view>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/model/model.hpp"
#include "stan_math_like/replay/sparse_hessian.hpp"

namespace stan_math_like {

class recorded_function;

struct hessian_report {
  double log_density = 0;
  /// Why differences were taken; empty if the result is exact.
  std::string_view inexact_because;
};

/// Fills `product` with the Hessian at `point` times `direction`. Throws what the model throws there.
hessian_report hessian_times(const model& target, std::span<const double> point, std::span<const double> direction,
                             std::span<double> product, density_terms terms = {});

/// Throws likewise. Differences are central, or one-sided at the edge of the support.
sparse_hessian hessian(const model& target, std::span<const double> point, density_terms terms = {});

/// The same of a function.
hessian_report hessian_times(const recorded_function& function, std::span<const double> point,
                             std::span<const double> direction, std::span<double> product);
sparse_hessian hessian(const recorded_function& function, std::span<const double> point);

namespace detail {

dense dense_form(const sparse_hessian& entries);

}  // namespace detail
}  // namespace stan_math_like
