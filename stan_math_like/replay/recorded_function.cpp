#include "stan_math_like/replay/recorded_function.hpp"

#include <algorithm>
#include <stdexcept>

#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {

double recorded_function::operator()(std::span<const double> point, std::span<double> gradient) const {
  using namespace detail;
  if (point.size() != dimension_ || (!gradient.empty() && gradient.size() != dimension_)) {
    throw std::invalid_argument(concat("recorded_function: the point has ", point.size(), " values and the gradient ",
                                       gradient.size(), ", but the dimension is ", dimension_));
  }
  const auto traced = [&](std::vector<var>& results) {
    results = {body_(matrix_cl<var>(traced_array(first_traced, dimension_, 1)))};
  };
  const auto on_tape = [&](std::span<double> results, std::span<double> partials) {
    const tape_scope tape;
    const array x = make_variables(array::copy_of(point.data(), dimension_, 1));
    const var result = body_(matrix_cl<var>(x));
    settle_checks();
    results[0] = result.val();
    if (partials.empty()) return;
    result.grad();
    std::copy_n(adjoints_of(x), dimension_, partials.begin());
  };
  double value = 0;
  replayers_[gradient.empty() ? 0 : 1].run({point, {&value, 1}, gradient, traced, on_tape});
  return value;
}

bool recorded_function::differentiate_twice(hessian_query& asked) const {
  using namespace detail;
  if (asked.point.size() != dimension_) {
    throw std::invalid_argument(
        concat("recorded_function: the point has ", asked.point.size(), " values, but the dimension is ", dimension_));
  }
  const auto traced = [&](std::vector<var>& results) {
    results = {body_(matrix_cl<var>(traced_array(first_traced, dimension_, 1)))};
  };
  return replayers_[1].differentiate_twice(asked, traced,
                                           [&](std::span<double> gradient) { return (*this)(asked.point, gradient); });
}

}  // namespace stan_math_like
