#include "stan_math_like/fun/covariance.hpp"

#include <numbers>
#include <stdexcept>

#include "stan_math_like/fun/trigonometry.hpp"
#include "stan_math_like/linalg/algebra.hpp"
#include "stan_math_like/linalg/small.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

struct weighted_gap_row {
  static constexpr std::string_view name = "weighted_squared_gap";
  static sym value(sym a, sym b, sym weight) { return square(a - b) * weight; }
};

/// The root's slope is infinite where two points meet, but a point's distance from itself never moves.
sym distance_from(sym squared) { return select(squared > 0.0, sqrt(squared), squared); }

// Each takes the squared distance in length scales, and the variance.

struct exp_quad_row {
  static constexpr std::string_view name = "gp_exp_quad_cov";
  static sym value(sym squared, sym variance) { return variance * exp(-0.5 * squared); }
};

struct exponential_kernel_row {
  static constexpr std::string_view name = "gp_exponential_cov";
  static sym value(sym squared, sym variance) { return variance * exp(-distance_from(squared)); }
};

struct matern32_row {
  static constexpr std::string_view name = "gp_matern32_cov";
  static sym value(sym squared, sym variance) {
    const sym r = distance_from(3.0 * squared);
    return variance * (1.0 + r) * exp(-r);
  }
};

struct matern52_row {
  static constexpr std::string_view name = "gp_matern52_cov";
  static sym value(sym squared, sym variance) {
    const sym r = distance_from(5.0 * squared);
    return variance * (1.0 + r + 5.0 / 3.0 * squared) * exp(-r);
  }
};

/// Takes the squared distance in radians of half a period, the variance, and the inverse square of the length scale.
struct periodic_row {
  static constexpr std::string_view name = "gp_periodic_cov";
  static sym value(sym squared, sym variance, sym weight) {
    return variance * exp(-2.0 * weight * square(sin(distance_from(squared))));
  }
};

const primitive& row_of_kernel(stationary_kernel kernel) {
  switch (kernel) {
    case stationary_kernel::exp_quad: return primitive_of<exp_quad_row>;
    case stationary_kernel::exponential: return primitive_of<exponential_kernel_row>;
    case stationary_kernel::matern32: return primitive_of<matern32_row>;
    default: return primitive_of<matern52_row>;
  }
}

void check_points(std::string_view function, const array& x1, const array& x2, const rule& allowed) {
  if (x1.rows() != x2.rows() && x1.cols() > 0 && x2.cols() > 0) {
    throw std::invalid_argument(concat(function, ": the points of x1 have ", x1.rows(), " dimensions and those of x2 ",
                                       x2.rows(), ", but they must match in size"));
  }
  const bool same = x1.get() == x2.get();
  check_elements({function, same ? "x" : "x1"}, taped_matrix(x1).transposed(), allowed);
  if (!same) check_elements({function, "x2"}, taped_matrix(x2).transposed(), allowed);
}

/// Sums over the dimensions, the one numbered `d` with the weight `weight_of(d)`.
array squared_distances(const array& x1, const array& x2, auto weight_of) {
  const std::size_t rows = x1.cols();
  const std::size_t cols = x2.cols();
  if (x1.size() == 0 || x2.size() == 0) return broadcast(array::literal(0), rows, cols);
  const auto dimensions = static_cast<int>(x1.rows());
  array sum;
  for (int d = 0; d < dimensions; ++d) {
    const array gaps = map<weighted_gap_row>(view(x1, rows, cols, {d, dimensions, 0}),
                                             view(x2, rows, cols, {d, 0, dimensions}), weight_of(d));
    sum = sum ? map<add_row>(sum, gaps) : gaps;
  }
  return sum;
}

}  // namespace

array stationary_covariance(stationary_kernel kernel, const array& x1, const array& x2, var sigma,
                            const length_scales& length_scale) {
  const primitive& row = row_of_kernel(kernel);
  check_points(row.name, x1, x2, rules::not_nan);
  check_scalar({row.name, "magnitude"}, sigma, rules::positive);
  if (!length_scale.is_shared() && length_scale.each.size() != x1.rows() && x1.cols() > 0) {
    throw std::invalid_argument(concat(row.name, ": there are ", length_scale.each.size(), " length scales for ",
                                       x1.rows(), " dimensions, but they must match in size"));
  }
  const auto weight_of = [&](int d) {
    const var scale = length_scale.is_shared() ? length_scale.shared : element(length_scale.each, d);
    check_scalar({row.name, "length scale"}, scale, rules::positive);
    return 1.0 / (scale * scale);
  };
  const array operands[] = {squared_distances(x1, x2, weight_of), to_array(sigma * sigma)};
  return map(row, operands);
}

array periodic_covariance(const array& x1, const array& x2, var sigma, var length_scale, var period) {
  constexpr std::string_view function = periodic_row::name;
  check_points(function, x1, x2, rules::not_nan);
  check_scalar({function, "magnitude"}, sigma, rules::positive);
  check_scalar({function, "length scale"}, length_scale, rules::positive);
  check_scalar({function, "period"}, period, rules::positive);
  const var weight = square(std::numbers::pi / period);
  return map<periodic_row>(squared_distances(x1, x2, [&](int /*d*/) { return weight; }), sigma * sigma,
                           1.0 / (length_scale * length_scale));
}

array dot_product_covariance(const array& x1, const array& x2, var sigma) {
  constexpr std::string_view function = "gp_dot_prod_cov";
  check_points(function, x1, x2, rules::finite);
  check_scalar({function, "sigma"}, sigma, rules::nonnegative_finite);
  const array products = x1.get() == x2.get() ? self_product(transposed(x1)) : dense_product(transposed(x1), x2);
  return map<add_row>(products, sigma * sigma);
}

}  // namespace stan_math_like::detail
