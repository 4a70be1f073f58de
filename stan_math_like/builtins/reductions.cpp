#include "stan_math_like/builtins/reductions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "stan_math_like/fun/containers.hpp"
#include "stan_math_like/rev/edges.hpp"
#include "stan_math_like/values/calls.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();

void check_not_empty(const char* function, const tensor& x) {
  if (x.length() == 0) fail(function, "the argument has size 0, but must have at least one element");
}

void check_same_length(const char* function, const tensor& a, const tensor& b) {
  if (a.length() != b.length()) fail(function, "the sizes ", a.length(), " and ", b.length(), " must match");
}

struct extreme_row {
  static constexpr std::string_view name = "extreme";
  static sym value(sym sign, sym best, sym next) {
    return select(sign * next > sign * best || next != next, next, best);
  }
};

/// The greatest element of `x` times `sign`, or NaN if there is one.
real extreme(const char* function, const tensor& x, double sign) {
  if (x.type().kind == base::integer) check_not_empty(function, x);
  if (x.length() == 0) return -sign * infinite;
  const reader from(x);
  if (has_traced(x)) {
    var best = from[0];
    for (std::size_t i = 1; i < x.length(); ++i) best = apply_to_scalars<extreme_row>(constant(sign), best, from[i]);
    return best;
  }
  std::size_t best = 0;
  for (std::size_t i = 1; i < x.length(); ++i) {
    if (sign * from.value(i) > sign * from.value(best) || std::isnan(from.value(i))) best = i;
  }
  return from[best];
}

/// One variable with the given partial derivatives by the elements of a stored tensor; 0 if those are constants.
tape_id record_elements(const tensor& x, const double* partials) {
  const node& stored = *x.elements().get();
  if (stored.ids != nullptr) return record({stored.ids, x.length()}, partials);
  if (stored.first_id == 0) return 0;
  const tape_id result = new_variables(1);
  edge* const edges = append_edges(x.length());
  for (std::size_t i = 0, count = x.length(); i < count; ++i) edges[i] = {partials[i], stored.id_at(i), result};
  return result;
}

bool is_long(const tensor& x) { return x.length() != 0 && prefers_graph((x.length() + 3) / 4); }

auto exponentials_of(const tensor& x) { return shifted_exponentials(over_list{}, list_of(x.length(), x)); }

tensor as_tensor(const shape& type, const short_list& x) {
  return generate(type, [&](std::size_t i) { return x[i]; });
}

tensor dot_products(const char* function, axis along, const tensor& a, const tensor& b) {
  check_same_sizes(function, a, b);
  const bool rowwise = along == axis::rowwise;
  const std::size_t rows = a.rows();
  const shape type = rowwise ? line_of(base::vector, rows) : line_of(base::row_vector, a.cols());
  if (reduces_lazily(a) || reduces_lazily(b)) {
    return {type, reduce(reduction::sum, along, map<multiply_row>(a.as_matrix(), b.as_matrix()))};
  }
  const reader left(a);
  const reader right(b);
  const std::size_t length = rowwise ? a.cols() : rows;
  return generate(type, [&](std::size_t i) {
    scalar_node total;
    for (std::size_t k = 0; k < length; ++k) {
      const std::size_t position = rowwise ? i + k * rows : k + i * rows;
      total.add_product(left[position], right[position]);
    }
    return total.result();
  });
}

tensor sorted(const char* function, const tensor& x, double sign) {
  return {x.type(), detail::sorted(function, x.elements(), sign)};
}

tensor sorting_indices(const char* function, const tensor& x, double sign) {
  const pooled_vector<int> positions = sorted_positions(function, x.elements(), sign);
  return generate(line_of(base::integer, x.length()), [&](std::size_t i) { return positions[i] + 1; });
}

/// Interpolates between order statistics, as R's default does.
real quantile_of_sorted(const tensor& x, real p) {
  if (!rules::unit_interval.allows(p.val()))
    fail<std::domain_error>("quantile", "p is ", p.val(), ", but must be in [0, 1]");
  if (x.length() == 0) return 0;  // As in CmdStan.
  const var place = p * static_cast<double>(x.length() - 1);
  const auto below = static_cast<std::size_t>(place.val());
  const var share = place - static_cast<double>(below);
  return share.val() == 0 ? x[below] : real(x[below] * (1.0 - share) + x[below + 1] * share);
}

}  // namespace

summands sum(const tensor& x) {
  if (reduces_lazily(x)) return {var(), x.elements()};
  const reader from(x);
  scalar_node total;
  for (std::size_t i = 0; i < x.length(); ++i) total.add(from[i]);
  return {total.result(), array()};
}

real prod(const tensor& x) {
  const reader from(x);
  var product = constant(1);
  for (std::size_t i = 0; i < x.length(); ++i) product *= from[i];
  return product;
}

real mean(const tensor& x) {
  check_not_empty("mean", x);
  return real(sum(x)) / static_cast<double>(x.length());
}

real variance(const tensor& x) {
  check_not_empty("variance", x);
  if (x.length() == 1) return 0;
  return evaluate(detail::variance(axis::all, x.elements()));
}

real sd(const tensor& x) {
  check_not_empty("sd", x);
  return sqrt(var(variance(x)));
}

real log_sum_exp(const tensor& x) {
  if (!is_long(x)) return exponentials_of(x).log_sum_exp();
  store(x.elements());  // The maximum and the sum would each compute it.
  return evaluate(detail::log_sum_exp(axis::all, x.elements()));
}

real log_mix(const tensor& weights, const tensor& log_densities) {
  const int count = log_densities.dim(log_densities.type().rank == 2 ? 1 : 0);
  return log_mixture(weights.elements(), log_densities.elements(), count);
}

real min(const tensor& x) { return extreme("min", x, -1); }
real max(const tensor& x) { return extreme("max", x, 1); }

summands dot_product(const tensor& a, const tensor& b) {
  check_same_length("dot_product", a, b);
  if (reduces_lazily(a) || reduces_lazily(b)) return {var(), map<multiply_row>(a.elements(), b.elements())};
  if (this_thread.recorder != nullptr) {
    var total;
    for (std::size_t i = 0; i < a.length(); ++i) total += a[i] * b[i];
    return {total, array()};
  }
  const double value = std::transform_reduce(a.values(), a.values() + a.length(), b.values(), 0.0);
  const tape_id through_a = record_elements(a, b.values());
  const tape_id through_b = record_elements(b, a.values());
  const bool both = through_a != 0 && through_b != 0;
  return {var(value, both ? record(through_a, 1, through_b, 1) : through_a | through_b), array()};
}

summands dot_self(const tensor& x) {
  return reduces_lazily(x) ? summands{var(), map<square_row>(x.elements())} : dot_product(x, x);
}

real norm1(const tensor& x) { return sum(call<fabs_row>(x)); }
real norm2(const tensor& x) { return sqrt(real(dot_self(x))); }

real squared_distance(arg a, arg b) {
  if (a.is_scalar()) return square(a.scalar() - b.scalar());
  check_same_length("squared_distance", a.container(), b.container());
  return dot_self(subtract(a, b));
}

real distance(const tensor& a, const tensor& b) { return sqrt(squared_distance(a, b)); }

tensor columns_dot_product(const tensor& a, const tensor& b) {
  return dot_products("columns_dot_product", axis::colwise, a, b);
}
tensor rows_dot_product(const tensor& a, const tensor& b) {
  return dot_products("rows_dot_product", axis::rowwise, a, b);
}
tensor columns_dot_self(const tensor& x) { return columns_dot_product(x, x); }
tensor rows_dot_self(const tensor& x) { return rows_dot_product(x, x); }

tensor softmax(const tensor& x) {
  if (is_long(x)) return {x.type(), detail::softmax(axis::all, x.elements())};
  return as_tensor(x.type(), exponentials_of(x).softmax());
}

tensor log_softmax(const tensor& x) {
  check_not_empty("log_softmax", x);
  if (is_long(x)) return {x.type(), detail::log_softmax(axis::all, x.elements())};
  return as_tensor(x.type(), exponentials_of(x).log_softmax());
}

tensor cumulative_sum(const tensor& x) { return {x.type(), detail::cumulative_sum(x.elements())}; }

tensor sort_asc(const tensor& x) { return sorted("sort_asc", x, 1); }
tensor sort_desc(const tensor& x) { return sorted("sort_desc", x, -1); }
tensor sort_indices_asc(const tensor& x) { return sorting_indices("sort_indices_asc", x, 1); }
tensor sort_indices_desc(const tensor& x) { return sorting_indices("sort_indices_desc", x, -1); }

int rank(const tensor& x, int index) { return as_int(lang::sum(call<less_row>(x, at(x, "rank", index)))); }

real quantile(const tensor& x, real p) { return quantile_of_sorted(sorted("quantile", x, 1), p); }

tensor quantile(const tensor& x, const tensor& p) {
  const tensor ordered = sorted("quantile", x, 1);
  return generate(line_of(base::real, p.length()), [&](std::size_t i) { return quantile_of_sorted(ordered, p[i]); });
}

}  // namespace stan_math_like::detail::lang
