// The little algebra of plain vectors that the methods share.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "stan_math_like/linalg/dense.hpp"
#include "stan_math_like/support/all_finite.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::detail {

double inner_product(std::span<const double> x, std::span<const double> y);
double euclidean_norm(std::span<const double> x);
/// `y += factor * x`.
void add_multiple(double factor, std::span<const double> x, std::span<double> y);
/// `x - y`.
std::vector<double> difference_of(std::span<const double> x, std::span<const double> y);

/// `a * x`.
std::vector<double> matrix_times(matrix_ref a, std::span<const double> x);
inline matrix_ref as_column(std::span<double> x) { return {x.data(), x.size(), 1, 1, x.size()}; }
inline std::span<double> column_of(const dense& a, std::size_t j) { return {a.data + j * a.rows, a.rows}; }

void fill_standard_normal(std::span<double> x, rng& random);
/// The log density of independent standard normals, with its constant.
double standard_normal_log_density(std::span<const double> x);

}  // namespace stan_math_like::detail
