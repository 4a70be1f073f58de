#include "stan_math_like/plan/twofold.hpp"

namespace stan_math_like::detail {
namespace {

/// Veltkamp's split.
sym leading_half(sym x) {
  const sym shifted = x * 0x1p27 + x;
  return shifted - (shifted - x);
}

twofold negative_of(const twofold& a) { return {-a.high, -a.low}; }

twofold quotient_of(const twofold& a, const twofold& b) {
  const sym first = a.rounded() / b.rounded();
  return {first, (a + twofold{-first} * b).rounded() / b.rounded()};
}

}  // namespace

twofold operator+(const twofold& a, const twofold& b) {
  const sym sum = a.high + b.high;
  const sym from_b = sum - a.high;
  return {sum, ((a.high - (sum - from_b)) + (b.high - from_b)) + (a.low + b.low)};
}

twofold operator*(const twofold& a, const twofold& b) {
  const sym a_half = leading_half(a.high);
  const sym b_half = leading_half(b.high);
  return {a_half * b_half, a_half * ((b.high - b_half) + b.low) + ((a.high - a_half) + a.low) * b.rounded()};
}

twofold twofold_values::of(int node) {
  const instruction what = code_[node];
  if (what.code > op::negate) return {sym::at(node)};
  if (const auto found = values_.find(node); found != values_.end()) return found->second;
  const twofold a = of(what.operands.front());
  const twofold b = of(what.operands.back());
  switch (what.code) {
    case op::add: return values_[node] = a + b;
    case op::subtract: return values_[node] = a + negative_of(b);
    case op::multiply: return values_[node] = a * b;
    case op::divide: return values_[node] = quotient_of(a, b);
    default: return values_[node] = negative_of(a);
  }
}

}  // namespace stan_math_like::detail
