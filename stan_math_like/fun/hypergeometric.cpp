// Gauss's function is a row like any other. The general series takes vectors of any length, so it is scalar code.
#include "stan_math_like/fun/hypergeometric.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;

/// The k at which the factor x + k is zero; infinity if there is none.
sym vanishes_at(sym x) { return select(x <= 0.0 && is_whole(x), -x, infinity); }
sym gauss_degree(sym a1, sym a2) { return lesser(vanishes_at(a1), vanishes_at(a2)); }

struct gauss_series_row {
  static constexpr std::string_view name = "gauss_series";

  template <typename Number>
  static Number sum(Number a1, Number a2, Number b, Number z) {
    return sum_by_ratios<Number>(
        [&](sym k) { return (a1 + (k - 1.0)) * (a2 + (k - 1.0)) * z / ((b + (k - 1.0)) * k); });
  }
  static sym value(sym a1, sym a2, sym b, sym z) { return sum(a1, a2, b, z); }
  static auto partials(sym a1, sym a2, sym b, sym z, sym /*result*/) { return slopes_of(sum<dual>, a1, a2, b, z); }
};

/// Gauss's sum, at z = 1.
struct gauss_at_one_row {
  static constexpr std::string_view name = "gauss_at_one";

  static sym sign_of_gamma(sym x) { return select(x < 0.0 && is_odd(floor(x)), -1.0, 1.0); }
  static sym value(sym a1, sym a2, sym b, sym /*z*/) {
    const sym sign = sign_of_gamma(b) * sign_of_gamma(b - a1) * sign_of_gamma(b - a2);
    return sign * exp(lgamma(b) + lgamma(b - a1 - a2) - lgamma(b - a1) - lgamma(b - a2));
  }
  static auto partials(sym a1, sym a2, sym b, sym /*z*/, sym result) {
    const sym margin = b - a1 - a2;
    const sym by_a1 = digamma(b - a1) - digamma(margin);
    return std::tuple{result * by_a1, result * (digamma(b - a2) - digamma(margin)),
                      result * (digamma(b) - digamma(b - a2) - by_a1),
                      result * a1 * a2 / greater_of(margin - 1.0, 0.0)};
  }
};

class general_series {
 public:
  general_series(std::string_view function, std::span<const var> a, std::span<const var> b, var z)
      : function_(function), a_(a), b_(b), z_(z) {}

  var sum_to_convergence() {
    while (size_ != 0 && (count_ <= last_sign_change() || size_ > 0x1p-55 * std::fabs(total_.val()))) {
      if (count_ > most_terms || !std::isfinite(size_)) refuse("does not converge");
      add_term();
    }
    if (largest_ > 1e9 * std::max(std::fabs(total_.val()), 1e-3)) refuse("cancels too badly to be summed");
    return total_;
  }

  /// For terms that fall like a power: the error after n of them is n^-order times a series in 1 / n, which
  /// Richardson's method removes.
  var sum_by_extrapolation(var order) {
    double scale = 4;
    for (const auto& side : {a_, b_}) {
      for (const var x : side) scale = std::max(scale, std::ceil(std::fabs(x.val())));
    }
    std::vector<var> sums;
    for (int level = 0; level < 7; ++level) {
      if (count_ > most_terms) refuse("does not converge");
      while (count_ < std::ldexp(8 * scale, level)) add_term();
      sums.push_back(total_);
    }
    for (int removed = 0; sums.size() > 1; ++removed) {
      const var shrink = exp(-constants::log_two * (order + removed));
      for (std::size_t i = 0; i + 1 < sums.size(); ++i) sums[i] = (sums[i + 1] - shrink * sums[i]) / (1.0 - shrink);
      sums.pop_back();
    }
    return sums[0];
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw std::domain_error(std::string(function_) + ": the series " + std::string(why) + " at these arguments");
  }

 private:
  /// Until a denominator has passed zero, small terms may be followed by large ones.
  double last_sign_change() const {
    double last = 1;
    for (const var x : b_) last = std::max(last, 1 - x.val());
    return last;
  }

  void add_term() {
    const double k = count_ - 1;
    var ratio = z_ / count_;
    double size_of_ratio = counted_size(z_) / count_;
    for (const var x : a_) {
      ratio *= x + k;
      size_of_ratio *= counted_size(x + k);
    }
    for (const var x : b_) {
      if (x + k == 0.0) refuse("has a pole");
      ratio /= x + k;
      size_of_ratio /= std::fabs(x.val() + k);
    }
    term_ *= ratio;
    total_ += term_;
    size_ *= size_of_ratio;
    largest_ = std::max(largest_, std::fabs(term_.val()));
    ++count_;
  }

  /// A variable that is zero ends the values, but not their derivatives, unless it has done so once already.
  double counted_size(var factor) const {
    return factor == 0.0 && factor.id() != 0 && term_ != 0.0 ? 1 : std::fabs(factor.val());
  }

  std::string_view function_;
  std::span<const var> a_;
  std::span<const var> b_;
  var z_;
  var term_ = constant(1);
  var total_ = constant(1);
  double count_ = 1;
  double size_ = 1;
  double largest_ = 1;
};

}  // namespace

std::vector<relation> hypergeometric_2F1_row::relations(sym a1, sym a2, sym b, sym z) {
  const sym degree = gauss_degree(a1, a2);
  return {{2, "such that no term has a pole", vanishes_at(b) == infinity || vanishes_at(b) > degree},
          {3, "where the series converges", z < 1.0 || degree < infinity || (z == 1.0 && b > a1 + a2)}};
}

// Pfaff's transformation maps negative z into (0, 1).
sym hypergeometric_2F1_row::value(sym a1, sym a2, sym b, sym z) {
  const sym endless = gauss_degree(a1, a2) == infinity;
  const sym mapped = endless && z < 0.0;
  const sym at_one = endless && z == 1.0;
  const sym series = elementwise<gauss_series_row>(a1, select(mapped, b - a2, a2), b,
                                                   select(at_one, 0.0, select(mapped, z / (z - 1.0), z)));
  return select(at_one, elementwise<gauss_at_one_row>(a1, a2, b, z), select(mapped, exp(-a1 * log1m(z)), 1.0) * series);
}

var hypergeometric_series(std::string_view function, std::span<const var> a, std::span<const var> b, var z) {
  general_series series(function, a, b, z);
  var margin;
  for (const var x : b) margin += x;
  for (const var x : a) margin -= x;
  if (!std::isfinite(margin.val() + z.val())) series.refuse("needs finite numbers, and is undefined");

  const bool ends =
      z == 0.0 || std::any_of(a.begin(), a.end(), [](var x) { return x <= 0.0 && x == std::floor(x.val()); });
  if (ends || a.size() <= b.size()) return series.sum_to_convergence();
  if (a.size() > b.size() + 1 || std::fabs(z.val()) > 1) series.refuse("diverges");
  if (std::fabs(z.val()) < 1) return series.sum_to_convergence();

  const var order = z > 0.0 ? margin : margin + 1.0;
  if (order <= 0.0) series.refuse("diverges");
  const var total = general_series(function, a, b, constant(z.val())).sum_by_extrapolation(order);
  if (z.id() == 0) return total;

  // The derivative by z falls by another power: it is the series with every parameter raised by one.
  double slope = 1;
  const auto raised = [&](std::span<const var> side, bool divides) {
    std::vector<var> result;
    for (const var x : side) {
      result.push_back(constant(x.val() + 1));
      slope *= divides ? 1 / x.val() : x.val();
    }
    return result;
  };
  const std::vector<var> raised_a = raised(a, false);
  const std::vector<var> raised_b = raised(b, true);
  slope *= z > 0.0 && order <= 1.0 ? infinity
                                   : general_series(function, raised_a, raised_b, constant(z.val()))
                                         .sum_by_extrapolation(constant(order.val() - 1))
                                         .val();
  return {total.val(), record(total.id(), 1, z.id(), slope)};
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
