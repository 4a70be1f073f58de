#include "stan_math_like/solvers/ode_factors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stan_math_like::detail::lang {
namespace {

void subtract_multiple(double* __restrict from, double factor, const double* __restrict other, std::size_t count) {
  if (count == 1) return void(*from -= factor * *other);
  for (std::size_t i = 0; i < count; ++i) from[i] -= factor * other[i];
}

}  // namespace

void newton_factors::take(const linearization& local, bool transposes) {
  jacobian_.clear();
  mass_.clear();
  const auto size = static_cast<std::uint32_t>(size_);
  for (std::uint32_t i = 0; local.form.size == size && i < size; ++i) mass_.push_back({{i, i}, 1});
  for (std::size_t k = 0; k < local.pattern.size(); ++k) {
    const jacobian_entry at = local.pattern[k];
    if (at.column < size) {
      jacobian_.push_back({transposes ? jacobian_entry{at.column, at.row} : at, local.partials[k]});
    } else if (at.column < local.form.size) {
      mass_.push_back({{at.row, at.column - size}, local.partials[k]});
    }
  }
}

bool newton_factors::factor(double gamma, double scale) {
  const auto row = [&](std::size_t i) { return work_.data() + order_[i] * size_; };
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::fill(work_, 0);
  std::size_t below = 0, above = 0;  // The band, which exchanges of rows widen upwards by `below`.
  const auto add = [&](jacobian_entry at, double value) {
    row(at.row)[at.column] += value;
    below = std::max<std::size_t>(below, at.row - std::min(at.row, at.column));
    above = std::max<std::size_t>(above, at.column - std::min(at.row, at.column));
  };
  for (const auto& [at, value] : jacobian_) add(at, -gamma * value);
  for (const auto& [at, value] : mass_) add(at, scale * value);
  const auto end_of_row = [&](std::size_t i) { return std::min(size_, i + below + above + 1); };
  for (std::size_t k = 0; k < size_; ++k) {
    const std::size_t end_of_column = std::min(size_, k + below + 1);
    std::size_t best = k, end = end_of_row(k);
    for (std::size_t i = k + 1; i < end_of_column; ++i)
      best = std::fabs(row(i)[k]) > std::fabs(row(best)[k]) ? i : best;
    std::swap(order_[k], order_[best]);
    if (row(k)[k] == 0) return false;
    pivots_[k] = 1 / row(k)[k];
    while (row(k)[end - 1] == 0) --end;
    for (std::size_t i = k + 1; i < end_of_column; ++i) {
      if (row(i)[k] != 0) subtract_multiple(row(i) + k + 1, row(i)[k] *= pivots_[k], row(k) + k + 1, end - k - 1);
    }
  }
  factors_.clear();
  for (std::size_t turn = 0; turn < 2 * size_; ++turn) {
    const bool is_lower = turn < size_;
    const auto i = static_cast<std::uint32_t>(is_lower ? turn : 2 * size_ - 1 - turn);
    const auto first = static_cast<std::uint32_t>(is_lower ? order_[i] - std::min(order_[i], below) : i + 1);
    for (std::uint32_t j = first; j < (is_lower ? i : end_of_row(i)); ++j) {
      if (row(i)[j] != 0) factors_.push_back({{i, j}, row(i)[j]});
    }
    ends_[turn] = factors_.size();
  }
  return true;
}

void newton_factors::solve(const double* b, double* x, std::size_t width) const {
  std::size_t next = 0;
  const auto eliminate = [&](std::size_t turn, double* row) {
    for (; next < ends_[turn]; ++next)
      subtract_multiple(row, factors_[next].value, x + factors_[next].at.column * width, width);
  };
  for (std::size_t i = 0; i < size_; ++i) {
    width == 1 ? void(x[i] = b[order_[i]]) : void(std::copy_n(b + order_[i] * width, width, x + i * width));
    eliminate(i, x + i * width);
  }
  for (std::size_t i = size_; i-- > 0;) {
    eliminate(2 * size_ - 1 - i, x + i * width);
    const double pivot = pivots_[i];
    for (double& element : std::span(x + i * width, width)) element *= pivot;
  }
}

}  // namespace stan_math_like::detail::lang
