#include "stan_math_like/plan/amount.hpp"

namespace stan_math_like::detail {

sym hidden_constant(double value) { return sym::at(current_graph().constant(value, true)); }

amount amount::open(int which, std::int64_t factor) {
  amount result;
  result.factors_[which] = factor;
  return result;
}

std::int64_t amount::known() const {
  if (!is_fixed()) throw cannot_generalise{};
  return fixed_;
}

std::uint32_t amount::extent() const {
  if (fixed_ != 0 || factors_.size() != 1) return static_cast<std::uint32_t>(known());
  return open_extent(factors_.begin()->first, factors_.begin()->second);
}

sym amount::value() const {
  sym total = hidden_constant(static_cast<double>(fixed_));
  for (const auto& [which, factor] : factors_) total += sym::at(add_run_size(current_graph(), which, factor));
  return total;
}

std::int64_t amount::count_of(const amount& unit) const {
  const std::int64_t count = is_fixed() ? 0 : factors_.begin()->second / unit.factors_.begin()->second;
  return unit * count == *this ? count : -1;
}

amount operator+(amount a, const amount& b) {
  a.fixed_ += b.fixed_;
  for (const auto& [which, factor] : b.factors_) {
    if ((a.factors_[which] += factor) == 0) a.factors_.erase(which);
  }
  return a;
}

amount operator*(const amount& a, const amount& b) {
  const std::int64_t scale = (a.is_fixed() ? a : b).known();
  if (scale == 0) return 0;
  amount result = a.is_fixed() ? b : a;
  result.fixed_ *= scale;
  for (auto& [which, factor] : result.factors_) factor *= scale;
  return result;
}

}  // namespace stan_math_like::detail
