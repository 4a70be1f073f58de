#include "stan_math_like/model/vectors.hpp"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace stan_math_like::detail {

double inner_product(std::span<const double> x, std::span<const double> y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

double euclidean_norm(std::span<const double> x) { return std::sqrt(inner_product(x, x)); }

void add_multiple(double factor, std::span<const double> x, std::span<double> y) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

std::vector<double> difference_of(std::span<const double> x, std::span<const double> y) {
  std::vector<double> result(x.begin(), x.end());
  add_multiple(-1, y, result);
  return result;
}

std::vector<double> matrix_times(matrix_ref a, std::span<const double> x) {
  std::vector<double> factor(x.begin(), x.end());
  const dense product = a * as_column(factor);
  return {product.data, product.data + product.rows};
}

void fill_standard_normal(std::span<double> x, rng& random) {
  boost::random::normal_distribution<double> standard_normal;
  for (double& component : x) component = standard_normal(random);
}

double standard_normal_log_density(std::span<const double> x) {
  return -0.5 * (inner_product(x, x) + static_cast<double>(x.size()) * std::log(2 * std::numbers::pi));
}

}  // namespace stan_math_like::detail
