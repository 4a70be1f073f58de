// Stan's functions of short containers, in a lifted loop. Each is unrolled over the elements.
//
// Where Stan would raise an error about sizes, these give up, and the scalar loop raises it.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "stan_math_like/builtins/multivariate_support.hpp"
#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/shifted_exponentials.hpp"
#include "stan_math_like/lanes/lane_state.hpp"
#include "stan_math_like/prob/categorical.hpp"
#include "stan_math_like/prob/simplex_formulas.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like::detail::lang::lanes {
namespace {

constexpr double largest_double = std::numeric_limits<double>::max();

template <typename Row>
lane each(const lane& x) {
  return apply(primitive_of<Row>, {x});
}

lane fold(const lane& x, const auto& combine) {
  if (x.parts.empty()) throw cannot_lift(empty_container);
  lane result = x.parts[0];
  for (std::size_t k = 1; k < x.parts.size(); ++k) result = combine(result, x.parts[k]);
  return result;
}

struct over_parts {
  template <typename Row>
  static lane apply(const auto&... x) {
    return lanes::apply(primitive_of<Row>, {x...});
  }
  static lane greatest(const lane& x) {
    return fold(x, [](const lane& a, const lane& b) { return apply<greater_exponent_row>(a, b); });
  }
  static lane sum(const lane& x) { return lanes::sum(x); }
  static const lane& spread(const lane& reduced, const lane& /*like*/) { return reduced; }
};

/// Bit i of `kept` is set if argument i holds a parameter.
bool is_dropped(kept_terms kept) { return kept == 0; }

array column(const lane& x) { return state().cols == 1 ? spread(x) : reshape(spread(x), state().count(), 1); }

/// A row for each iteration, or one row if they all agree.
array table(const lane& x) {
  if (x.parts.empty()) throw cannot_lift(empty_container);
  std::vector<array> columns(x.parts.size());
  std::transform(x.parts.begin(), x.parts.end(), columns.begin(), lowered);
  if (std::all_of(columns.begin(), columns.end(), [](const array& each) { return each.is_scalar(); })) {
    return concat(columns, 1, columns.size());
  }
  std::transform(x.parts.begin(), x.parts.end(), columns.begin(), spread);
  return concat(columns, state().count(), columns.size());
}

lane category_terms(function_ref<array()> terms_of) {
  std::optional<mask_scope> masked;
  if (state().mask) masked.emplace(state().mask);
  const array terms = terms_of();
  return lane(state().cols == 1 || terms.is_scalar() ? terms : reshape(terms, state().rows, state().cols));
}

lane multinomial_terms(kept_terms kept, const lane& counts, const lane& logs) {
  require(sized(counts, logs.size()) >= 0);
  if (is_dropped(kept)) return 0;
  const lane kernel = sum(where(counts > 0, counts * logs, counts));
  return kept != all_terms ? kernel : kernel + each<lgamma_row>(sum(counts) + 1) - sum(each<lgamma_row>(counts + 1));
}

lane product_with(const tensor& matrix, const lane& x, bool on_the_left) {
  const int outer = on_the_left ? matrix.rows() : matrix.cols(), inner = on_the_left ? matrix.cols() : matrix.rows();
  require_short(std::max(outer, inner));
  std::vector<lane> result;
  for (int i = 0; i < outer; ++i) {
    std::vector<lane> weights;
    weights.reserve(inner);
    for (int k = 0; k < inner; ++k) weights.emplace_back(matrix[on_the_left ? i + k * outer : k + i * inner]);
    result.push_back(dot_product(lane(std::move(weights)), x));
  }
  return lane(std::move(result));
}

}  // namespace

// For prob/simplex_formulas.hpp.
lane fabs(const lane& x) { return each<fabs_row>(x); }
lane lgamma(const lane& x) { return each<lgamma_row>(x); }
lane lmultiply(const lane& a, const lane& b) { return apply(primitive_of<lmultiply_row>, {a, b}); }

void require_finite(const lane& x) { require(fabs(sum(x)) <= largest_double); }

void require_simplex(const lane& x) {
  require(x >= 0);
  require(is_nearly_one(sum(x)));
}

lane sized(lane container, int size) {
  if (!is_container(container) || container.size() != size) throw cannot_lift(sizes_differ);
  return container;
}

lane repeat(const lane& value, int size) {
  if (size < 0) throw cannot_lift{"a size in it is negative"};
  require_short(size);
  return lane(std::vector<lane>(size, value));
}

lane join(std::initializer_list<lane> items) {
  std::vector<lane> parts;
  for (const lane& item : items) {
    if (!is_container(item)) parts.push_back(item);
    parts.insert(parts.end(), item.parts.begin(), item.parts.end());
  }
  return lane(std::move(parts));
}

lane count_from(const lane& first, int size) {
  lane indices = repeat(first, size);
  for (int k = 1; k < size; ++k) indices.parts[k] = first + k;
  return indices;
}

lane length(const lane& first, const lane& last) {
  const lane size = last - first + 1;
  return is_constant(size) ? std::max(size.steps.offset, 0) : max(size, 0);
}

// Even an empty segment must start inside its container.
lane segment(const lane& x, const lane& first, int size) {
  if (size == 0) pick(x, {first});
  return pick(x, {count_from(first, size)});
}

lane segment(const tensor& x, const lane& first, int size) {
  if (size == 0) at(x, {first});
  return at(x, {count_from(first, size)});
}

lane head(const lane& x, int size) { return pick(x, {count_from(1, size)}); }

lane tail(const lane& x, int size) { return pick(x, {count_from(x.size() - std::max(size, 0) + 1, size)}); }

lane reverse(const lane& x) { return lane(std::vector<lane>(x.parts.rbegin(), x.parts.rend())); }

lane matrix_times(const tensor& matrix, const lane& x) { return product_with(matrix, x, true); }

lane times_matrix(const tensor& matrix, const lane& x) { return product_with(matrix, x, false); }

lane sum(const lane& x) {
  if (!is_container(x)) return x;
  return x.parts.empty() ? lane(0) : fold(x, [](const lane& a, const lane& b) { return a + b; });
}

lane prod(const lane& x) {
  return x.parts.empty() ? lane(1) : fold(x, [](const lane& a, const lane& b) { return a * b; });
}

lane mean(const lane& x) {
  if (x.parts.empty()) throw cannot_lift(empty_container);
  return sum(x) / x.size();
}

// A NaN on either side is the result.
lane min(const lane& a, const lane& b) { return where(a <= b, a, where(each<is_nan_row>(a), a, b)); }
lane max(const lane& a, const lane& b) { return where(a >= b, a, where(each<is_nan_row>(a), a, b)); }

lane min(const lane& x) {
  return fold(x, [](const lane& a, const lane& b) { return min(a, b); });
}

lane max(const lane& x) {
  return fold(x, [](const lane& a, const lane& b) { return max(a, b); });
}

lane dot_product(const lane& a, const lane& b) { return sum(sized(a, b.size()) * b); }

lane dot_self(const lane& x) { return sum(each<square_row>(x)); }

lane cumulative_sum(const lane& x) {
  std::vector<lane> sums(x.parts.size());
  std::partial_sum(x.parts.begin(), x.parts.end(), sums.begin());
  return lane(std::move(sums));
}

lane log_sum_exp(const lane& x) { return shifted_exponentials(over_parts{}, x).log_sum_exp(); }
lane softmax(const lane& x) { return shifted_exponentials(over_parts{}, x).softmax(); }
lane log_softmax(const lane& x) { return shifted_exponentials(over_parts{}, x).log_softmax(); }

lane categorical_lpmf(kept_terms kept, const lane& y, const lane& theta) {
  require_simplex(theta);
  const lane chosen = pick(theta, {y});
  return is_dropped(kept) ? 0 : each<log_row>(chosen);
}

lane categorical_logit_lpmf(kept_terms kept, const lane& y, const lane& beta) {
  require_finite(beta);
  const lane chosen = pick(beta, {y});
  return is_dropped(kept) ? 0 : chosen - log_sum_exp(beta);
}

lane ordered_logistic_lpmf(kept_terms kept, const lane& y, const lane& eta, const lane& cuts) {
  return category_terms([&] { return ordered_logistic_terms(column(y), column(eta), table(cuts), kept); });
}

lane ordered_probit_lpmf(kept_terms kept, const lane& y, const lane& eta, const lane& cuts) {
  return category_terms([&] { return ordered_probit_terms(column(y), column(eta), table(cuts), kept); });
}

lane multinomial_lpmf(kept_terms kept, const lane& counts, const lane& theta) {
  require_simplex(theta);
  return multinomial_terms(kept, counts, each<log_row>(theta));
}

lane multinomial_logit_lpmf(kept_terms kept, const lane& counts, const lane& beta) {
  require_finite(beta);
  return multinomial_terms(kept, counts, log_softmax(beta));
}

lane dirichlet_lpdf(kept_terms kept, const lane& theta, const lane& alpha) {
  require_simplex(sized(theta, alpha.size()));
  require(alpha > 0);
  if (is_dropped(kept)) return 0;
  require(sum(alpha) <= sharp_concentration);  // Only the scalar loop has the spelling for more.
  const auto share = [&](std::size_t k) { return theta.parts[k]; };
  const auto weight = [&](std::size_t k) { return alpha.parts[k]; };
  const lane kernel = dirichlet_kernel(alpha.parts.size(), share, weight);
  return (kept & 0b10) == 0 ? kernel : kernel + dirichlet_normaliser(alpha.parts.size(), weight);
}

lane multi_normal_cholesky_lpdf(kept_terms kept, const lane& y, const lane& mu, const tensor& factor) {
  const int size = y.size();
  if (size == 0 || factor.rows() != size || factor.cols() != size) throw cannot_lift(sizes_differ);
  require_finite(mu);
  require(each<is_nan_row>(y) == 0);
  lane z = y - sized(mu, size);
  for (int i = 0; i < size; ++i) {
    const real diagonal = factor[i + i * size];
    if (!(diagonal > 0.0)) throw speculation_failed{};
    for (int k = 0; k < i; ++k) z.parts[i] = z.parts[i] - factor[i + k * size] * z.parts[k];
    z.parts[i] = z.parts[i] / diagonal;
  }
  return is_dropped(kept) ? 0 : multivariate::normal_normaliser(kept, factor.as_matrix(), 1) - 0.5 * dot_self(z);
}

}  // namespace stan_math_like::detail::lang::lanes
