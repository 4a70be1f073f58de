// A size or an offset while a plan is made: a whole number, plus multiples of the sizes that a general plan leaves
// open.
#pragma once

#include <compare>
#include <cstdint>
#include <map>

#include "stan_math_like/expr/open_extent.hpp"

namespace stan_math_like::detail {

/// Equal amounts are equal in every run; others may be equal in some. What has no answer throws `cannot_generalise`.
class amount {
 public:
  amount(std::int64_t fixed = 0) : fixed_(fixed) {}
  static amount open(int which, std::int64_t factor);

  bool is_fixed() const { return factors_.empty(); }
  std::int64_t known() const;
  std::uint32_t extent() const;
  sym value() const;
  /// The whole number that this is a multiple of `unit` by, which is open; else -1.
  std::int64_t count_of(const amount& unit) const;

  friend amount operator+(amount a, const amount& b);
  friend amount operator*(const amount& a, const amount& b);
  friend auto operator<=>(const amount&, const amount&) = default;  // NOLINT(modernize-use-nullptr)

 private:
  std::int64_t fixed_;
  std::map<int, std::int64_t> factors_;  // None is 0.
};

/// A size or an offset as a constant that stays out of kernel source.
sym hidden_constant(double value);

}  // namespace stan_math_like::detail
