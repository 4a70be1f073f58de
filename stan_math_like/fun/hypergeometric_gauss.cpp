// Gauss's function, as a row.
//
// Pfaff's and Euler's transformations give four series for it, of which one is usually free of cancellation. They are
// tried in turn, and each reports its loss: how many times its rounding errors are magnified, in the value or in a
// slope that is wanted. Start at `best_series`.
#include <algorithm>
#include <array>
#include <vector>

#include "stan_math_like/expr/ir.hpp"
#include "stan_math_like/fun/gamma.hpp"
#include "stan_math_like/fun/hypergeometric.hpp"
#include "stan_math_like/fun/series.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;
using syms = std::vector<sym>;

constexpr double harmless_loss = 500;
constexpr double most_loss = 1e7;
/// Sums are scaled down by 2 to this power whenever they pass it.
constexpr double rescaled_bits = 500;

/// `iterate`, for a state whose size depends on the call.
syms iterate_all(int most_steps, const syms& initial, auto goes_on, auto step) {
  syms state = initial;
  open_loop(state);
  const sym test = goes_on(state);
  const syms next = step(state);
  close_loop(most_steps, initial, state, test, next);
  return state;
}

/// `value`, with a further slope by `x`.
struct with_slope_row {
  static constexpr std::string_view name = "with_slope";
  static sym value(sym value, sym /*x*/, sym /*slope*/) { return value; }
  static auto partials(sym /*value*/, sym /*x*/, sym slope, sym /*result*/) { return std::tuple{1.0, slope, 0.0}; }
};

sym with_slope(sym value, sym x, sym slope) { return elementwise<with_slope_row>(value, x, detach(slope)); }

/// The k at which the factor x + k is zero; infinity if there is none.
sym vanishes_at(sym x) { return select(x <= 0.0 && is_whole(x), -x, infinity); }
sym gauss_degree(sym a1, sym a2) { return lesser(vanishes_at(a1), vanishes_at(a2)); }

/// The function is exp(log_factor) times the series in these.
struct gauss_form {
  dual a, b, c, z, log_factor;

  /// Form 0 is the plain series, 1 and 2 are Pfaff's, and 3 is Euler's.
  static gauss_form numbered(sym form, const std::array<dual, 4>& x) {
    const auto& [a, b, c, z] = x;
    const dual power = select(form == 1.0, -a, select(form == 2.0, -b, c - a - b));
    const dual log_rest{log_one_plus(-z.value), z.slope / (z.value - 1.0)};
    const dual mapped{z.value / (z.value - 1.0), -z.slope / square(z.value - 1.0)};
    return {select(form >= 2.0, c - a, a), select(is_odd(form), c - b, b), c,
            select(form == 1.0 || form == 2.0, mapped, z), select(form == 0.0, 0.0, power * log_rest)};
  }

  /// Of term k + 1 to term k. All directions share the factors of their slopes.
  dual ratio(sym k) const {
    const sym p = a.value + k, q = b.value + k;
    const sym inverse = 1.0 / ((c.value + k) * (k + 1.0));
    const sym rest = z.value * inverse;
    const sym value = p * q * rest;
    return {value, a.slope * (q * rest) + b.slope * (p * rest) + z.slope * (p * q * inverse) -
                       c.slope * (value * inverse * (k + 1.0))};
  }

  /// The terms after the kth add up to at most that term over this. Not positive while they may still grow.
  sym decay(sym k) const {
    const sym p = a.value, q = b.value, r = c.value;
    const sym growth = (p + k) * (q + k) / ((r + k) * (k + 1.0));
    const sym margin = r - p - q;
    const sym steepest = greater_of(growth, 1.0) + greater_of(-margin - 1.0, 0.0) / (greater_of(r, 1.0) + k);
    const sym by_power = select(growth <= 1.0, margin / (k + (fabs(p) + fabs(q) + fabs(r))), -1.0);
    const sym settled = k > -lesser(lesser(p, q), r) && fabs(z.value) < 1.0;
    return select(settled, greater_of(1.0 - fabs(z.value) * steepest, by_power), -1.0);
  }

  /// Whether terms that have underflowed may matter again as c + k passes zero.
  sym may_rebound() const {
    return c.value * log(fabs(1.0 / z.value - 1.0)) + (fabs(a.value) + fabs(b.value)) * log(-c.value) > -50.0;
  }
};

/// The state of a sum. After these come a term, a sum and a sum of sizes: for the value, and then for each slope.
enum series_part { unfinished, terms_done, rescalings, moment, first_term };

syms add_gauss_term(const std::vector<gauss_form>& forms, sym may_rebound, const syms& s) {
  const sym k = s[terms_done];
  const sym too_big = s[first_term + 2] > std::exp2(rescaled_bits);
  const sym scale = select(too_big, std::exp2(-rescaled_bits), 1.0);
  const sym decay = forms[0].decay(k + 1.0);
  const sym ratio = forms[0].ratio(k).value;
  const sym term = s[first_term] * scale * ratio;
  const sym lost = may_rebound && forms[0].c.value + k < 0.0 && term != 0.0 && fabs(term) < 1e-290;
  syms next{0.0, k + 1.0, s[rescalings] + too_big, select(lost, constants::nan, s[moment] * scale + (k + 1.0) * term)};
  for (std::size_t j = 0; j < forms.size(); ++j) {
    const sym* own = &s[first_term + 3 * j];
    const sym change = j == 0 ? term : (own[0] * ratio + s[first_term] * forms[j].ratio(k).slope) * scale;
    const sym sizes = own[2] * scale + fabs(change);
    next.insert(next.end(), {change, own[1] * scale + change, sizes});
    next[unfinished] = next[unfinished] || fabs(change) > greater_of(0x1p-53 * decay * sizes, 0.0);
  }
  return next;
}

/// The loss, the value and the slopes. `forms` differ only in their direction, and the first has none. A slope counts
/// as small if it is so beside the value over the `reach` of its argument.
syms sum_gauss_series(const std::vector<gauss_form>& forms, const syms& reach, sym needed) {
  const gauss_form& form = forms[0];
  const sym degree = gauss_degree(form.a.value, form.b.value);
  const sym most = select(fabs(form.z.value) < 1.0, infinity, select(degree < infinity, degree + 1.0, 0.0));
  const sym may_rebound = form.may_rebound();
  syms initial{needed, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0};
  initial.resize(first_term + 3 * forms.size(), 0.0);
  const syms s = iterate_all(
      most_terms, initial,
      [&](const syms& at) { return at[unfinished] && at[terms_done] < most && at[first_term + 2] < infinity; },
      [&](const syms& at) { return add_gauss_term(forms, may_rebound, at); });

  const sym sum = s[first_term + 1], sizes = s[first_term + 2];
  const sym root = exp(0.5 * (form.log_factor.value + s[rescalings] * (rescaled_bits * constants::log_two)));
  // Near a root, an error counts against what a small change of z would do.
  const sym size = select(sum == 0.0 && sizes < harmless_loss, 1.0, fabs(sum) + 1e-3 * fabs(s[moment]));
  syms result{sizes / size, sum * root * root};
  sym all = fabs(result[1]);
  for (std::size_t j = 1; j < forms.size(); ++j) {
    const sym by_factor = forms[j].log_factor.slope;
    const sym slope = s[first_term + 3 * j + 1] + sum * by_factor;
    const sym loss = (s[first_term + 3 * j + 2] + sizes * fabs(by_factor)) / (fabs(slope) + 1e-3 * size / reach[j]);
    result[0] = greater_of(0.1 * loss, result[0]);
    result.push_back(slope * root * root);
    all += fabs(result.back());
  }
  result[0] = select(!s[unfinished] && all < infinity && is_number(result[0]), result[0], infinity);
  return result;
}

/// As `sum_gauss_series`, with slopes by the arguments at the positions `wanted`.
syms best_series(const std::array<sym, 4>& x, const std::vector<int>& wanted) {
  const sym a = x[0], b = x[1], c = x[2], z = x[3];
  const sym degree = gauss_degree(a, b);
  // Here only the polynomial exists, and so no slope by the argument that ends it.
  const sym plain_only = z >= 1.0 || vanishes_at(c) < infinity;
  const auto has_slope = [&](int i) { return i < 2 ? !(plain_only && x[i] == -degree) : sym(1.0); };
  const sym first = select(z >= 0.0 || degree < infinity, 0.0, select(lesser(a, c - b) >= lesser(c - a, b), 1.0, 2.0));

  const auto goes_on = [&](const syms& best) { return best[0] > harmless_loss && (best.back() == 0.0 || !plain_only); };
  const auto attempt = [&](const syms& best) {
    const sym tried = best.back();
    const sym pair = select(tried < 2.0, first, first == 0.0);
    const sym form = select(is_odd(tried), 3.0 - pair, pair);
    std::vector<gauss_form> forms{gauss_form::numbered(form, {a, b, c, z})};
    syms reach{1.0};
    for (const int i : wanted) {
      std::array<dual, 4> at{a, b, c, z};
      at[i].slope = has_slope(i);
      forms.push_back(gauss_form::numbered(form, at));
      reach.push_back(1.0 + fabs(x[i]));
    }
    syms next = sum_gauss_series(forms, reach, goes_on(best));
    const sym better = next[0] < best[0];
    for (std::size_t j = 0; j < next.size(); ++j) next[j] = select(better, next[j], best[j]);
    next.push_back(tried + 1.0);
    return next;
  };
  syms initial(wanted.size() + 3, 0.0);
  initial[0] = infinity;
  syms best = iterate_all(4, initial, goes_on, attempt);
  for (std::size_t j = 0; j < wanted.size(); ++j)
    best[j + 2] = select(has_slope(wanted[j]), best[j + 2], constants::nan);
  return best;
}

/// NaN where every series loses too much.
sym gauss_by_series(const std::array<sym, 4>& x) {
  std::vector<int> wanted;
  for (int i = 0; i < 4; ++i) {
    if (current_graph()[x[i].node()].active) wanted.push_back(i);
  }
  // A loop captures what the graph held before it, so only its later spellings are equal. The check and the value then
  // share one loop.
  best_series(x, wanted);
  const syms best = best_series(x, wanted);
  sym value = detach(select(best[0] <= most_loss, best[1], constants::nan));
  for (std::size_t j = 0; j < wanted.size(); ++j) value = with_slope(value, x[wanted[j]], best[j + 2]);
  return value;
}

sym sign_of_gamma(sym x) { return select(x < 0.0 && is_odd(floor(x)), -1.0, 1.0); }

/// Gauss's sum, at z = 1. As rising factorials, its gamma functions do not cancel where c is large.
sym gauss_at_one(sym a, sym b, sym c, sym z) {
  const sym margin = c - a - b;
  const sym less = select(fabs(a) < fabs(b), a, b);
  const sym more = select(fabs(a) < fabs(b), b, a);
  const sym rising = rising_excess(c - less, less) - rising_excess(margin, less) + less * log_one_plus(more / margin);
  const sym sign = sign_of_gamma(c) * sign_of_gamma(c - a) * sign_of_gamma(c - b);
  const sym value =
      sign * exp(select(c > 0.0 && c > a && c > b, rising, lgamma(c) + lgamma(margin) - lgamma(c - a) - lgamma(c - b)));
  return with_slope(value, z, value * a * b / greater_of(margin - 1.0, 0.0));
}

}  // namespace

std::vector<relation> hypergeometric_2F1_row::relations(sym a1, sym a2, sym b, sym z) {
  const sym degree = gauss_degree(a1, a2);
  return {{2, "such that no term has a pole", vanishes_at(b) == infinity || vanishes_at(b) > degree},
          {3, "where the series converges", z < 1.0 || degree < infinity || (z == 1.0 && b > a1 + a2)},
          {3, "where the series can be summed accurately", fabs(value(a1, a2, b, z)) < infinity}};
}

sym hypergeometric_2F1_row::value(sym a1, sym a2, sym b, sym z) {
  const sym regular = b > 0.0 && b > a1 && b > a2 && b > a1 + a2 + 1.0;
  const sym at_one = z == 1.0 && (regular || gauss_degree(a1, a2) == infinity);
  return select(at_one, gauss_at_one(a1, a2, b, z), gauss_by_series({a1, a2, b, select(at_one, 0.0, z)}));
}

}  // namespace stan_math_like::detail
