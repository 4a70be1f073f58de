#include "stan_math_like/fun/array_functions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "stan_math_like/fun/containers.hpp"
#include "stan_math_like/linalg/resident.hpp"
#include "stan_math_like/rev/matrix_cl.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

double count_along(const char* function, axis along, const array& x) {
  const std::size_t count = along == axis::all ? x.size() : along == axis::rowwise ? x.cols() : x.rows();
  if (count == 0)
    throw std::invalid_argument(concat(function, ": the argument has size 0, but must have a non-zero size"));
  return static_cast<double>(count);
}

void check_sides_match(const char* function, const char* sides, std::size_t a, std::size_t b) {
  if (a != b)
    throw std::invalid_argument(concat(function, ": the numbers of ", sides, " (", a, " and ", b, ") must match"));
}

void check_element(const char* function, const char* name, std::size_t i, double x, const rule& allowed) {
  if (allowed.allows(x)) return;
  throw std::domain_error(concat(function, ": ", name, '[', i + 1, "] is ", x, ", but must be ", allowed.must_be));
}

}  // namespace

array spread(axis along, const array& reduced, const array& like) {
  if (along == axis::all) return reduced;
  return view(reduced, like.rows(), like.cols(), along == axis::rowwise ? strides{0, 1, 0} : strides{0, 0, 1});
}

array minimum(axis along, const array& x) { return map<negate_row>(reduce(reduction::max, along, map<negate_row>(x))); }

array log_sum_exp(axis along, const array& x) { return shifted_exponentials(along_axis{along}, x).log_sum_exp(); }
array softmax(axis along, const array& x) { return shifted_exponentials(along_axis{along}, x).softmax(); }
array log_softmax(axis along, const array& x) { return shifted_exponentials(along_axis{along}, x).log_softmax(); }

array mean(axis along, const array& x) {
  return map<divide_row>(reduce(reduction::sum, along, x), count_along("mean", along, x));
}

array variance(axis along, const array& x) {
  const double count = count_along("variance", along, x);
  const array squares = map<square_row>(map<subtract_row>(x, spread(along, mean(along, x), x)));
  return map<divide_row>(reduce(reduction::sum, along, squares), std::max(count - 1, 1.0));
}

array cumulative_sum(const array& x) {
  if (x.size() == 0) return x;
  const bool traced = is_traced(x);
  if (array sums = traced ? array() : resident_cumulative_sum(x)) return sums;
  if (var total; traced || !prefers_graph(x.size())) {
    return collect(x.rows(), x.cols(), [&](std::size_t i) { return total += element(x, i); });
  }
  array sums = array::uninitialized(x.rows(), x.cols());
  std::partial_sum(values(x), values(x) + x.size(), sums->storage.values());
  if (!x.is_differentiable()) return sums;
  sums = make_variables(std::move(sums));
  reverse_pass_callback([x, first = sums->first_id] {
    double* const adjoint = adjoints();
    double later = 0;
    for (std::size_t i = x.size(); i-- > 0;) adjoint[x->id_at(i)] += later += adjoint[first + i];
  });
  return sums;
}

var log_mixture(const array& weights, const array& log_densities, std::size_t count) {
  check_sides_match("log_mix", "weights and of densities", weights.size(), count);
  const double* const theta = values(weights);
  for (std::size_t k = 0; k < count; ++k) check_element("log_mix", "theta", k, theta[k], rules::unit_interval);
  const double* const all = values(log_densities);
  const tape_id result = weights.is_differentiable() || log_densities.is_differentiable() ? new_variables(1) : 0;
  double total = 0;
  for (std::size_t start = 0; start < log_densities.size(); start += count) {
    const double* const lambda = all + start;
    double largest = -std::numeric_limits<double>::infinity();
    for (std::size_t k = 0; k < count; ++k) {
      check_element("log_mix", "lambda", k, lambda[k], rules::finite);
      if (theta[k] > 0) largest = std::max(largest, lambda[k]);
    }
    double mixed = 0;
    for (std::size_t k = 0; k < count; ++k) {
      if (theta[k] > 0) mixed += theta[k] * std::exp(lambda[k] - largest);
    }
    total += largest + std::log(mixed);
    for (std::size_t k = 0; k < count && result != 0; ++k) {
      const double ratio = std::exp(lambda[k] - largest) / mixed;
      add_edge(result, weights->id_at(k), ratio);
      if (theta[k] > 0) add_edge(result, log_densities->id_at(start + k), theta[k] * ratio);
    }
  }
  return {total, result};
}

pooled_vector<int> sorted_positions(const char* function, const array& x, double sign) {
  const double* const keys = values(x);
  pooled_vector<int> positions(x.size());
  std::iota(positions.begin(), positions.end(), 0);
  for (const int i : positions) check_element(function, "x", i, keys[i], rules::not_nan);
  std::sort(positions.begin(), positions.end(),
            [&](int a, int b) { return keys[a] == keys[b] ? a < b : sign * keys[a] < sign * keys[b]; });
  return positions;
}

array sorted(const char* function, const array& x, double sign) {
  const pooled_vector<int> positions = sorted_positions(function, x, sign);
  return collect(x.rows(), x.cols(), [&](std::size_t i) { return element(x, positions[i]); });
}

array append_col(const array& left, const array& right) {
  check_sides_match("append_col", "rows", left.rows(), right.rows());
  const array parts[] = {left, right};
  return concat(parts, left.rows(), left.cols() + right.cols());
}

array append_row(const array& top, const array& bottom) {
  check_sides_match("append_row", "columns", top.cols(), bottom.cols());
  return transposed(append_col(transposed(top), transposed(bottom)));
}

array with_view_replaced(const array& whole, strides steps, const array& part) {
  const std::size_t size = part.size();
  if (size == 0) return whole;
  const auto stretch = [&](std::size_t first, std::size_t count) {
    return view(whole, count, 1, {static_cast<std::int32_t>(first), 1, 0});
  };
  const bool contiguous = (part.rows() == 1 || steps.row_step == 1) &&
                          (part.cols() == 1 || steps.col_step == static_cast<std::int32_t>(part.rows()));
  if (contiguous) {
    const array parts[] = {stretch(0, steps.offset), part,
                           stretch(steps.offset + size, whole.size() - steps.offset - size)};
    return concat(parts, whole.rows(), whole.cols());
  }
  // Each element of the whole finds its place in the part, counted from 1, or 0 if it has none.
  const array positions = view(iota(whole.size()), part.rows(), part.cols(), steps);
  const array one = array::literal(1);
  const array numbers = reshape(map<add_row>(iota(size), one), part.rows(), part.cols());
  const array places = reshape(scatter_add(numbers, positions, whole.size()), whole.rows(), whole.cols());
  return map<select_row>(places, gather(part, map<subtract_row>(places, one)), whole);
}

}  // namespace stan_math_like::detail
