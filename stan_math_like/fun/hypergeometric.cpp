// The general series takes vectors of any length, so it is scalar code. It is summed in long doubles, once for each
// variable, beside an estimate of the error in the value and in that slope. Start at `hypergeometric_series`.
#include "stan_math_like/fun/hypergeometric.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>
#include <utility>

#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using extended = long double;
constexpr extended extended_epsilon = std::numeric_limits<extended>::epsilon();
constexpr extended most_relative_error = 1e-8;

/// A value with its derivative in one direction.
struct sloped {
  extended value = 0;
  extended slope = 0;

  friend sloped operator+(sloped a, sloped b) { return {a.value + b.value, a.slope + b.slope}; }
  friend sloped operator-(sloped a, sloped b) { return {a.value - b.value, a.slope - b.slope}; }
  friend sloped operator*(sloped a, sloped b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
  friend sloped operator/(sloped a, sloped b) {
    const extended quotient = a.value / b.value;
    return {quotient, (a.slope - quotient * b.slope) / b.value};
  }
  friend sloped sizes_of(sloped a) { return {std::fabs(a.value), std::fabs(a.slope)}; }
};

struct series_arguments {
  std::string_view function;
  std::vector<sloped> a;
  std::vector<sloped> b;
  sloped z;

  [[noreturn]] void refuse(std::string_view why) const {
    throw std::domain_error(std::string(function) + ": the series " + std::string(why) + " at these arguments");
  }

  sloped margin() const {
    sloped sum;
    for (const sloped x : b) sum = sum + x;
    for (const sloped x : a) sum = sum - x;
    return sum;
  }

  extended largest() const {
    extended size = 0;
    for (const auto* side : {&a, &b}) {
      for (const sloped x : *side) size = std::max(size, std::fabs(x.value));
    }
    return size;
  }

  /// No ratio of terms from the kth on is larger. Each numerator is paired with a denominator, the factorial first.
  extended steepest_from(extended k) const {
    extended bound = std::fabs(z.value);
    for (std::size_t i = 0; i <= b.size(); ++i) {
      const extended below = k + (i == 0 ? 1 : b[i - 1].value);
      if (below <= 0) return HUGE_VALL;
      bound *= i < a.size() ? std::max<extended>(1, std::fabs(a[i].value + k) / below) : 1 / below;
    }
    return a.size() > b.size() + 1 ? HUGE_VALL : bound;
  }

  /// Where they fall like a power, the terms after the kth add up to about that term over this.
  extended power_decay_from(extended k) const {
    const extended size = largest();
    return a.size() == b.size() + 1 && k > size * size ? margin().value / (k + size) : 0;
  }
};

class general_series {
 public:
  explicit general_series(const series_arguments& at) : at_(at) {}

  sloped sum_to_convergence() {
    do {
      add_term();
    } while (!has_converged());
    return checked(total_, rounding());
  }

  /// For terms that fall like a power: the error after n of them is n^-order times a series in 1 / n, which
  /// Richardson's method removes. The last removal's change is the estimate of what is left.
  sloped sum_by_extrapolation(sloped order) {
    std::vector<sloped> sums;
    for (int level = 0; level < 8; ++level) {
      while (count_ < std::ldexp(4 * std::max<extended>(4, std::ceil(at_.largest())), level)) add_term();
      sums.push_back(total_);
    }
    sloped before;
    for (int removed = 0; sums.size() > 1; ++removed) {
      const extended power = std::exp2(-(order.value + removed));
      const sloped shrink{power, -std::numbers::ln2_v<extended> * order.slope * power};
      before = sums.back();
      for (std::size_t i = 0; i + 1 < sums.size(); ++i)
        sums[i] = (sums[i + 1] - shrink * sums[i]) / (sloped{1} - shrink);
      sums.pop_back();
    }
    moment_ = 0;  // It need not converge.
    return checked(sums[0], sizes_of(sums[0] - before) + rounding());
  }

 private:
  void add_term() {
    if (count_ > most_terms) at_.refuse("does not converge");
    const sloped k{count_ - 1};
    sloped above = at_.z;
    sloped below{count_};
    for (const sloped x : at_.a) above = above * (x + k);
    for (const sloped x : at_.b) below = below * (x + k);
    if (below.value == 0) at_.refuse("has a pole");
    term_ = term_ * (above / below);
    total_ = total_ + term_;
    sizes_ = sizes_ + sizes_of(term_);
    moment_ += count_ * term_.value;
    ++count_;
    if (!std::isfinite(sizes_.value + sizes_.slope)) at_.refuse("does not converge");
  }

  /// Small terms may be followed by large ones, so all that are left are bounded. A variable that ends the values does
  /// not end their slopes.
  bool has_converged() const {
    if (term_.value == 0 && term_.slope == 0) return true;
    const auto is_within = [&](extended share) {
      return std::fabs(term_.value) <= share * std::fabs(total_.value) &&
             std::fabs(term_.slope) <= share * sizes_.slope;
    };
    constexpr extended negligible = 0x1p-55;
    if (!is_within(negligible)) return false;
    const extended decay = std::max(1 - at_.steepest_from(count_ - 1), at_.power_decay_from(count_ - 1));
    return decay > 0 && is_within(negligible * decay);
  }

  sloped rounding() const { return sizes_ * sloped{extended_epsilon}; }

  /// Near a root, an error counts against what a small change of z would do.
  sloped checked(sloped sum, sloped error) const {
    const extended size = sum.value == 0 && sizes_.value < 1e3 ? 1 : std::fabs(sum.value) + 1e-3 * std::fabs(moment_);
    const extended steepness = std::fabs(sum.slope) + 1e-3 * size / (1 + at_.largest());
    if (!(error.value <= most_relative_error * size && error.slope <= 10 * most_relative_error * steepness))
      at_.refuse("cannot be summed accurately");
    if (std::fabs(sum.value) + std::fabs(sum.slope) > std::numeric_limits<double>::max()) at_.refuse("overflows");
    return sum;
  }

  const series_arguments& at_;
  sloped term_{1};
  sloped total_{1};
  sloped sizes_{1};
  extended moment_ = 0;  // z times the derivative by z.
  extended count_ = 1;
};

/// At |z| = 1, the derivative by z falls by another power: it is the series with every parameter raised by one.
extended slope_on_circle(series_arguments at, extended order) {
  if (at.z.value > 0 && order <= 1) return HUGE_VALL;
  extended factor = 1;
  for (sloped& x : at.a) factor *= x.value++;
  for (sloped& x : at.b) factor /= x.value++;
  return factor * general_series(at).sum_by_extrapolation({order - 1}).value;
}

sloped sum_general_series(series_arguments& at) {
  const extended z = at.z.value;
  const auto ends_it = [](sloped x) { return x.value <= 0 && x.value == std::floor(x.value); };
  if (z == 0 || std::any_of(at.a.begin(), at.a.end(), ends_it) || at.a.size() <= at.b.size())
    return general_series(at).sum_to_convergence();
  if (at.a.size() > at.b.size() + 1 || std::fabs(z) > 1) at.refuse("diverges");
  if (std::fabs(z) < 1) return general_series(at).sum_to_convergence();

  const sloped order = at.margin() + sloped{z > 0 ? 0.0L : 1.0L};
  if (order.value <= 0) at.refuse("diverges");
  const bool by_z = std::exchange(at.z.slope, 0) != 0;
  sloped sum = general_series(at).sum_by_extrapolation(order);
  if (by_z) sum.slope = slope_on_circle(at, order.value);
  return sum;
}

}  // namespace

var hypergeometric_series(std::string_view function, std::span<const var> a, std::span<const var> b, var z) {
  series_arguments at{function, {}, {}, {z.val()}};
  for (const var x : a) at.a.push_back({x.val()});
  for (const var x : b) at.b.push_back({x.val()});
  if (!std::isfinite(at.margin().value + at.z.value)) at.refuse("needs finite numbers, and is undefined");

  sloped sum;
  std::vector<tape_id> ids;
  std::vector<double> slopes;
  const auto sum_along = [&](var x, sloped& direction) {
    if (x.id() == 0) return;
    direction.slope = 1;
    sum = sum_general_series(at);
    direction.slope = 0;
    ids.push_back(x.id());
    slopes.push_back(static_cast<double>(sum.slope));
  };
  for (std::size_t i = 0; i < a.size(); ++i) sum_along(a[i], at.a[i]);
  for (std::size_t i = 0; i < b.size(); ++i) sum_along(b[i], at.b[i]);
  sum_along(z, at.z);
  if (ids.empty()) return constant(static_cast<double>(sum_general_series(at).value));
  return {static_cast<double>(sum.value), record(ids, slopes.data())};
}

var hypergeometric_3F2_series(std::span<const var> a, std::span<const var> b, var z) {
  if (a.size() != 3 || b.size() != 2) {
    throw std::invalid_argument("hypergeometric_3F2: a and b have sizes " + std::to_string(a.size()) + " and " +
                                std::to_string(b.size()) + ", but must have sizes 3 and 2");
  }
  return hypergeometric_series("hypergeometric_3F2", a, b, z);
}

std::vector<var> elements_of(const array& x) {
  read_back({&x, 1});
  return host_copy<std::vector<var>>::from(x);
}

}  // namespace stan_math_like::detail
