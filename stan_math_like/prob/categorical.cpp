// Everything here is composed of views, rows and row-wise reductions, so it fuses with whatever made its arguments.
#include "stan_math_like/prob/categorical.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "stan_math_like/fun/array_functions.hpp"
#include "stan_math_like/prob/simplex_formulas.hpp"
#include "stan_math_like/prob/unbounded.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail {
namespace {

using constants::infinity;

/// A row whose value says whether its first argument is as `Rule::must_be`.
template <typename Rule>
struct demand_row {
  static constexpr std::string_view name = "demand";
  static constexpr bool whole_valued = true;
  static constexpr std::tuple arguments{argument{"x", rules::anything}, argument{"bound", rules::anything}};
  static sym value(sym x, sym bound) { return Rule::holds(x, bound); }
  static std::vector<relation> relations(sym x, sym bound) { return {{0, Rule::must_be, Rule::holds(x, bound)}}; }
};

struct is_category {
  static constexpr std::string_view must_be = "between 1 and the number of categories";
  static sym holds(sym y, sym count) { return y >= 1.0 && y <= count; }
};
struct is_finite_number {
  static constexpr std::string_view must_be = "finite";
  static sym holds(sym x, sym /*unused*/) { return fabs(x) < infinity; }
};
struct is_chance {
  static constexpr std::string_view must_be = "nonnegative";
  static sym holds(sym x, sym /*unused*/) { return x >= 0.0; }
};
struct is_total {
  static constexpr std::string_view must_be = "1";
  static sym holds(sym x, sym /*unused*/) { return is_nearly_one(x); }
};
struct is_before {
  static constexpr std::string_view must_be = "less than the next cut point";
  static sym holds(sym x, sym next) { return x < next; }
};

/// Reduces to one value for each observation, or to a scalar where they share the row.
axis axis_of_categories(const array& x) { return x.rows() == 1 ? axis::all : axis::rowwise; }
array across_categories(reduction how, const array& x) { return reduce(how, axis_of_categories(x), x); }

template <typename Rule>
void demand(check_wording wording, const array& x, const array& bound = array::literal(1)) {
  const array operands[] = {x, bound};
  defer_check(build::apply(primitive_of<demand_row<Rule>>, operands), wording);
}

/// The same for one value per category. A mask has one element per observation, so under one the check must too.
template <typename Rule>
void demand_of_all(check_wording wording, const array& x, const array& bound = array::literal(1)) {
  if (!mask_scope::current()) return demand<Rule>(wording, x, bound);
  const array operands[] = {x, bound};
  wording.must_be = Rule::must_be;
  demand<is_total>(wording,
                   across_categories(reduction::product, build::apply(primitive_of<demand_row<Rule>>, operands)));
}

void demand_categories(std::string_view function, const array& y, std::size_t count, const array& table) {
  if (table.rows() != 1 && !y.is_scalar() && y.size() != table.rows()) {
    throw std::invalid_argument(std::string(function) + ": y has " + std::to_string(y.size()) +
                                " elements, but the parameters are for " + std::to_string(table.rows()));
  }
  demand<is_category>({function, "y", {}}, y, array::number(static_cast<double>(count)));
}

/// Each observation's entry in column `y - first` of `table`; anything at all if there is no such column.
array entry(const array& table, const array& y, double first) {
  if (table.cols() == 0) return array::literal(0);
  const array column = map<subtract_row>(y, array::literal(first));
  if (table.rows() == 1) return gather(table, column);
  const array wanted = y.is_scalar() ? column : spread(axis::rowwise, column, table);
  const array hit = map<equal_row>(wanted, column_numbers(table.rows(), table.cols()));
  return reduce(reduction::sum, axis::rowwise, map<select_row>(hit, table, array::literal(0)));
}

struct logistic_link {
  static constexpr std::string_view name = "ordered_logistic_lpmf";
  static sym log_mass(sym eta, sym lower, sym upper) { return ordered_logistic_log_mass(eta, lower, upper); }
};

struct probit_link {
  static constexpr std::string_view name = "ordered_probit_lpmf";
  /// The interval is mirrored into the lower tail, where Phi keeps its digits.
  static sym log_mass(sym eta, sym lower, sym upper) {
    const sym mirrored = lower - eta > eta - upper;
    const sym near = select(mirrored, eta - lower, upper - eta);
    const sym far = select(mirrored, eta - upper, lower - eta);
    return select(far == -infinity, log_Phi(near), log_diff_exp(log_Phi(near), log_Phi(far)));
  }
};

template <typename Link>
struct ordered_row {
  static constexpr std::string_view name = Link::name;
  static sym value(sym y, sym count, sym eta, sym lower, sym upper) {
    return Link::log_mass(eta, select(y == 1.0, -infinity, lower), select(y == count, infinity, upper));
  }
};

template <typename Link>
array ordered_terms(std::string_view function, const array& y, const array& eta, const array& cuts) {
  const std::size_t rows = cuts.rows();
  demand<is_finite_number>({function, "eta", {}}, eta);
  demand_categories(function, y, cuts.cols() + 1, cuts);
  demand_of_all<is_finite_number>({function, "c", {}}, cuts);
  if (cuts.cols() > 1) {
    const auto step = static_cast<std::int32_t>(rows);
    demand_of_all<is_before>({function, "c", {}}, view(cuts, rows, cuts.cols() - 1, {0, 1, step}),
                             view(cuts, rows, cuts.cols() - 1, {step, 1, step}));
  }
  return map<ordered_row<Link>>(y, static_cast<double>(cuts.cols() + 1), eta, entry(cuts, y, 2), entry(cuts, y, 1));
}

/// The first category at which the running sum of `weights` passes a uniform share of their total.
int draw_by_weight(rng& source, std::span<const double> weights) {
  double left = source.uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  int last_possible = 0;
  for (std::size_t k = 0; k < weights.size() && left >= 0; ++k) {
    if (weights[k] > 0) last_possible = static_cast<int>(k) + 1;
    left -= weights[k];
  }
  return last_possible;
}

/// The category in which `eta + noise` falls.
int draw_between_cuts(std::string_view family, double eta, double noise, std::span<const double> cuts) {
  sample::require(std::isfinite(eta), family, "eta", eta, "finite");
  for (std::size_t k = 0; k < cuts.size(); ++k) {
    sample::require(std::isfinite(cuts[k]), family, "a cut point", cuts[k], "finite");
    sample::require(k == 0 || cuts[k - 1] < cuts[k], family, "a cut point", cuts[k], "greater than the one before");
  }
  return 1 + static_cast<int>(std::lower_bound(cuts.begin(), cuts.end(), eta + noise) - cuts.begin());
}

}  // namespace

array categorical_terms(const array& y, const array& theta, kept_terms kept) {
  constexpr std::string_view function = "categorical_lpmf";
  demand_categories(function, y, theta.cols(), theta);
  demand<is_total>({function, "the sum of the simplex theta", {}}, across_categories(reduction::sum, theta));
  demand_of_all<is_chance>({function, "theta", {}}, theta);
  return kept == 0 ? array::literal(0) : map<log_row>(entry(theta, y, 1));
}

array categorical_logit_terms(const array& y, const array& beta, kept_terms kept, std::string_view function) {
  demand_categories(function, y, beta.cols(), beta);
  demand_of_all<is_finite_number>({function, "beta", {}}, beta);
  return kept == 0 ? array::literal(0)
                   : map<subtract_row>(entry(beta, y, 1), log_sum_exp(axis_of_categories(beta), beta));
}

array ordered_logistic_terms(const array& y, const array& eta, const array& cuts, kept_terms kept,
                             std::string_view function) {
  const array each = ordered_terms<logistic_link>(function, y, eta, cuts);
  return kept == 0 ? array::literal(0) : each;
}

// Stan's `propto` drops nothing of this one.
array ordered_probit_terms(const array& y, const array& eta, const array& cuts, kept_terms /*kept*/) {
  return ordered_terms<probit_link>(probit_link::name, y, eta, cuts);
}

int draw_categorical(rng& source, std::span<const double> theta) {
  const double total = std::accumulate(theta.begin(), theta.end(), 0.0);
  sample::require(is_nearly_one(total), "categorical", "the sum of the simplex theta", total, "1");
  for (const double chance : theta)
    sample::require(chance >= 0, "categorical", "an element of theta", chance, "nonnegative");
  return draw_by_weight(source, theta);
}

int draw_categorical_logit(rng& source, std::span<const double> beta) {
  constexpr std::string_view family = "categorical_logit";
  sample::require(!beta.empty(), family, "the size of beta", 0, "positive");
  const double top = *std::max_element(beta.begin(), beta.end());
  std::vector<double> weights;
  weights.reserve(beta.size());
  for (const double each : beta) {
    sample::require(std::isfinite(each), family, "an element of beta", each, "finite");
    weights.push_back(std::exp(each - top));
  }
  return draw_by_weight(source, weights);
}

int draw_ordered_logistic(rng& source, double eta, std::span<const double> cuts) {
  return draw_between_cuts("ordered_logistic", eta, logistic_family::draw(source, 0, 1), cuts);
}

int draw_ordered_probit(rng& source, double eta, std::span<const double> cuts) {
  return draw_between_cuts("ordered_probit", eta, sample::normal(source), cuts);
}

std::span<const double> settled_values(const array& x) {
  read_back({&x, 1});
  return {values(x), x.size()};
}

}  // namespace stan_math_like::detail
