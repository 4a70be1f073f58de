#include "stan_math_like/linalg/precision_factor.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <tuple>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t most_factor_entries = std::size_t{1} << 28;
/// A pivot below this share of its diagonal entry is the rounding of a singular matrix.
constexpr double least_pivot_share = 1e-13;
/// How many products of the dense routines cost as much as one of the head.
constexpr double dense_speed = 12;
constexpr std::uint32_t no_parent = ~0U;

std::vector<std::uint32_t> inverse_order(const std::vector<std::uint32_t>& order) {
  std::vector<std::uint32_t> column_of(order.size());
  for (std::uint32_t j = 0; j < order.size(); ++j) column_of[order[j]] = j;
  return column_of;
}

/// Calls `take(i, j)` for each entry of the factor below its diagonal, row by row. Returns the elimination tree.
std::vector<std::uint32_t> walk_factor(const sparse_hessian& pattern, const std::vector<std::uint32_t>& order,
                                       std::size_t columns, const auto& take) {
  const std::vector<std::uint32_t> column_of = inverse_order(order);
  std::vector<std::vector<std::uint32_t>> given(order.size());
  for (std::size_t j = 0; j < order.size(); ++j) {
    for (int k = pattern.starts[j] + 1; k < pattern.starts[j + 1]; ++k) {
      const auto [column, row] = std::minmax(column_of[j], column_of[pattern.rows[k]]);
      given[row].push_back(column);
    }
  }
  std::vector<std::uint32_t> parent(order.size(), no_parent), seen_in(order.size(), no_parent);
  for (std::uint32_t i = 0; i < order.size(); ++i) {
    seen_in[i] = i;
    for (std::uint32_t j : given[i]) {
      for (; j < columns && seen_in[j] != i; j = parent[j]) {
        seen_in[j] = i;
        if (parent[j] == no_parent) parent[j] = i;
        take(i, j);
      }
    }
  }
  return parent;
}

void refuse_if_too_full(std::size_t entries) {
  if (entries <= most_factor_entries) return;
  throw std::length_error(
      concat("the Cholesky factor of the Laplace approximation would have over ", most_factor_entries, " entries"));
}

}  // namespace

precision_factor::precision_factor(const sparse_hessian& pattern)
    : pattern_starts_(pattern.starts), pattern_rows_(pattern.rows), work_(pattern.dimension()) {
  choose_order(pattern);
  list_head(pattern);
}

/// By minimum degree. Then the long columns move to the end with their ancestors, which changes no fill.
void precision_factor::choose_order(const sparse_hessian& pattern) {
  const auto size = static_cast<Eigen::Index>(pattern.dimension());
  const Eigen::SparseMatrix<double> lower = Eigen::Map<const Eigen::SparseMatrix<double>>(
      size, size, pattern.starts.back(), pattern.starts.data(), pattern.rows.data(), pattern.values.data());
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> by_degree;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), by_degree);
  order_.assign(by_degree.indices().begin(), by_degree.indices().end());

  std::vector<std::uint32_t> lengths(order_.size());
  std::size_t entries = 0;
  const std::vector<std::uint32_t> parent = walk_factor(pattern, order_, order_.size(), [&](auto, std::uint32_t j) {
    ++lengths[j];
    refuse_if_too_full(++entries);
  });
  std::vector<std::uint32_t> longest_below = lengths;
  for (std::size_t j = 0; j < order_.size(); ++j) {
    if (parent[j] != no_parent) longest_below[parent[j]] = std::max(longest_below[parent[j]], longest_below[j]);
  }
  double least_cost = HUGE_VAL;
  std::size_t least_in_tail = 0;
  for (std::size_t bound = order_.size(); bound >= 8 || least_in_tail == 0; bound = bound * 3 / 4) {
    double cost = 0, tail = 0;
    for (std::size_t j = 0; j < order_.size(); ++j) longest_below[j] < bound ? cost += std::pow(lengths[j], 2) : ++tail;
    cost += tail * tail * (1 + tail / (3 * dense_speed));
    if (cost < least_cost) std::tie(least_cost, least_in_tail) = std::pair(cost, bound);
  }
  const std::vector<std::uint32_t> column_of = inverse_order(order_);
  const auto in_head = [&](std::uint32_t coordinate) { return longest_below[column_of[coordinate]] < least_in_tail; };
  head_ = std::stable_partition(order_.begin(), order_.end(), in_head) - order_.begin();
}

void precision_factor::list_head(const sparse_hessian& pattern) {
  std::vector<std::vector<std::uint32_t>> below(head_);
  walk_factor(pattern, order_, head_, [&](std::uint32_t i, std::uint32_t j) { below[j].push_back(i); });
  left_of_.resize(head_);
  starts_ = {0};
  for (std::uint32_t j = 0; j < head_; ++j) {
    starts_.push_back(starts_.back() + 1 + below[j].size());
    rows_.push_back(j);
    for (const std::uint32_t i : below[j]) {
      if (i < head_) left_of_[i].push_back({static_cast<std::uint32_t>(rows_.size()), starts_.back()});
      rows_.push_back(i);
    }
  }
  refuse_if_too_full(rows_.size() + dense_columns() * dense_columns());
  values_.resize(rows_.size() + dense_columns() * dense_columns());
  const std::vector<std::uint32_t> column_of = inverse_order(order_);
  for (std::size_t j = 0; j < order_.size(); ++j) {
    for (int k = pattern.starts[j]; k < pattern.starts[j + 1]; ++k) {
      const auto [column, row] = std::minmax(column_of[j], column_of[pattern.rows[k]]);
      places_.push_back(column >= head_ ? diagonal_place(column) + (row - column)
                                        : std::lower_bound(rows_.begin() + starts_[column],
                                                           rows_.begin() + starts_[column + 1], row) -
                                              rows_.begin());
    }
  }
}

matrix_ref precision_factor::tail_of(std::vector<double>& values) const {
  return {values.data() + rows_.size(), dense_columns(), dense_columns(), 1, dense_columns()};
}

std::size_t precision_factor::diagonal_place(std::size_t j) const {
  return j < head_ ? starts_[j] : rows_.size() + (j - head_) * (dense_columns() + 1);
}

/// Each column takes the updates of those on its left, and then gives its own to the tail.
bool precision_factor::factor_head() {
  const matrix_ref tail = tail_of(values_);
  for (std::size_t j = 0; j < head_; ++j) {
    const std::size_t first = starts_[j], end = starts_[j + 1];
    for (std::size_t p = first; p < end; ++p) work_[rows_[p]] = values_[p];
    for (const auto [place, end_of_column] : left_of_[j]) {
      const double weight = values_[place];
      for (std::size_t p = place; p < end_of_column; ++p) work_[rows_[p]] -= weight * values_[p];
    }
    if (!(work_[j] > 0)) return false;
    const double root = std::sqrt(work_[j]);
    for (std::size_t p = first; p < end; ++p) values_[p] = work_[rows_[p]] / root;
    for (std::size_t p = end - 1; rows_[p] >= head_; --p) {
      const double weight = values_[p];
      for (std::size_t q = p; q < end; ++q) tail(rows_[q] - head_, rows_[p] - head_) -= weight * values_[q];
    }
  }
  return true;
}

bool precision_factor::factor(const sparse_hessian& hessian, double damping) {
  std::ranges::fill(values_, 0.0);
  for (std::size_t k = 0; k < places_.size(); ++k) values_[places_[k]] = -hessian.values[k];
  std::vector<double> diagonal(order_.size());
  for (std::size_t j = 0; j < order_.size(); ++j) {
    double& entry = values_[diagonal_place(j)];
    diagonal[j] = entry += damping * (1 + std::fabs(entry));
  }
  if (!factor_head() || !factor_cholesky(tail_of(values_))) return false;
  for (std::size_t j = 0; j < order_.size(); ++j) {
    if (!(std::pow(values_[diagonal_place(j)], 2) > least_pivot_share * diagonal[j])) return false;
  }
  return true;
}

double precision_factor::log_determinant() const {
  long double total = 0;
  for (std::size_t j = 0; j < order_.size(); ++j) total += 2 * std::log(values_[diagonal_place(j)]);
  return static_cast<double>(total);
}

/// From `work_`, which is in the factor's order, to `x`.
void precision_factor::solve_transposed(std::span<double> x) {
  solve_triangular(tail_of(values_).transposed(), triangle::upper,
                   {work_.data() + head_, dense_columns(), 1, 1, dense_columns()});
  for (std::size_t j = head_; j-- > 0;) {
    double left = work_[j];
    for (std::size_t p = starts_[j] + 1; p < starts_[j + 1]; ++p) left -= values_[p] * work_[rows_[p]];
    work_[j] = left / values_[starts_[j]];
  }
  for (std::size_t j = 0; j < order_.size(); ++j) x[order_[j]] = work_[j];
}

void precision_factor::solve(std::span<double> x) {
  for (std::size_t j = 0; j < order_.size(); ++j) work_[j] = x[order_[j]];
  for (std::size_t j = 0; j < head_; ++j) {
    const double known = work_[j] /= values_[starts_[j]];
    for (std::size_t p = starts_[j] + 1; p < starts_[j + 1]; ++p) work_[rows_[p]] -= values_[p] * known;
  }
  solve_triangular(tail_of(values_), triangle::lower, {work_.data() + head_, dense_columns(), 1, 1, dense_columns()});
  solve_transposed(x);
}

void precision_factor::correlate(std::span<double> x) {
  std::ranges::copy(x, work_.begin());
  solve_transposed(x);
}

// A column of the inverse is minus the inverse's later part times the factor's column over its diagonal. Any two rows
// of a column meet in the factor, so only entries that are kept are read.
std::vector<double> precision_factor::inverse_on_pattern() {
  inverse_ = values_;
  const matrix_ref tail = tail_of(inverse_);
  invert_from_cholesky(tail);
  for (std::size_t j = head_; j-- > 0;) {
    const std::size_t first = starts_[j], end = starts_[j + 1];
    std::fill(inverse_.data() + first, inverse_.data() + end, 0.0);
    for (std::size_t p = first + 1; p < end; ++p) {
      const std::size_t column = rows_[p];
      std::size_t at = diagonal_place(column);
      double total = inverse_[at] * values_[p];
      for (std::size_t q = p + 1; q < end; ++q) {
        while (column < head_ && rows_[at] != rows_[q]) ++at;
        const double between = inverse_[column < head_ ? at : at + (rows_[q] - column)];
        total += between * values_[q];
        inverse_[q] += between * values_[p];
      }
      inverse_[p] += total;
    }
    double diagonal = 1 / values_[first];
    for (std::size_t p = first + 1; p < end; ++p) diagonal -= (inverse_[p] /= -values_[first]) * values_[p];
    inverse_[first] = diagonal / values_[first];
  }
  std::vector<double> wanted(places_.size());
  std::ranges::transform(places_, wanted.begin(), [&](std::uint32_t place) { return inverse_[place]; });
  return wanted;
}

}  // namespace stan_math_like::detail
