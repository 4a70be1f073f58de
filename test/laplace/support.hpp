// What the tests of the Laplace approximations share.
#pragma once

#include "test/replay/programs.hpp"

namespace stan_math_like::test {

inline std::unique_ptr<model> model_with_data(const std::string& text, const std::string& json) {
  data_source data = data_source::from_text(json);
  return detail::runner::start_model(detail::compiler::form_of({{"m.stan", "m.stan", text}}, {}), {}, data, 1);
}

/// The derivative along one coordinate, by differences of the fourth order.
inline double difference_along(const std::function<double(const doubles&)>& f, doubles point, std::size_t i,
                               double step = 1e-3) {
  const double centre = point[i];
  double total = 0;
  for (const auto& [reach, weight] : {std::pair{-2, 1}, {-1, -8}, {1, 8}, {2, -1}}) {
    point[i] = centre + reach * step;
    total += weight * f(point);
  }
  return total / (12 * step);
}

inline void expect_gradient_of_its_value(const model& target, const doubles& point, double tolerance = 1e-7) {
  doubles wanted(point.size());
  for (std::size_t i = 0; i < point.size(); ++i)
    wanted[i] = difference_along([&](const doubles& x) { return target.log_density(x, {}, {}); }, point, i);
  const doubles all = density_at(target, point);
  expect_close({all.begin() + 1, all.end()}, wanted, tolerance);
}

}  // namespace stan_math_like::test
