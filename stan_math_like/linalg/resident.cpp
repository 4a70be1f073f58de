#include "stan_math_like/linalg/resident.hpp"

#include <algorithm>
#include <initializer_list>

#include "stan_math_like/linalg/resident_rules.hpp"
#include "stan_math_like/linalg/taped.hpp"
#include "stan_math_like/opencl/device_algebra.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/runtime/placement.hpp"

namespace stan_math_like::detail {
namespace {

constexpr std::size_t least_scanned_on_device = 32768;

bool fills_a_tile(const array& x) { return std::min(x.rows(), x.cols()) >= device_block; }

/// A thin product does little with each element of its large factor, so that must be on the device or be made there.
bool is_worth_the_device(const array& a, const array& b) {
  const auto stays_there = [](const array& x) { return fills_a_tile(x) && (!x.is_stored() || x.is_data()); };
  return (fills_a_tile(a) && fills_a_tile(b)) || stays_there(a) || stays_there(b);
}

/// Whether `work` ran and returned true.
bool succeeds_on_device(auto work) {
  if (current_side() != side::device || !device_is_usable()) return false;
  try {
    return device_runs_algebra() && work();
  } catch (const device_error& error) {
    report_device_failure(error);
    return false;
  }
}

/// `compute(operands, result)` is given zeros, and returns false to leave the work to the host.
array resident_result(const dense_rule& rule, std::size_t rows, std::size_t cols,
                      std::initializer_list<array> arguments, auto compute) {
  if (std::ranges::any_of(arguments, [](const array& x) { return x.is_scalar() || x.size() == 0; })) return {};
  pooled_vector<array> operands;
  const bool is_done = succeeds_on_device([&] {
    operands.push_back(array::uninitialized(rows, cols));
    for (const array& x : arguments) operands.push_back(values_anywhere(x));
    device_work work;
    pooled_vector<device_matrix> matrices;
    for (const array& x : std::span(operands).subspan(1)) matrices.push_back(work.read(x->storage, x.rows(), x.cols()));
    const bool is_valid = compute(matrices, work.zeros(operands[0]->storage, rows, cols));
    work.finish();
    return is_valid;
  });
  if (!is_done) return {};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return dense_operation(rule, operands);
}

}  // namespace

array resident_product(const array& a, const array& b) {
  if (!is_worth_the_device(a, b)) return {};
  return resident_result(product_rule, a.rows(), b.cols(), {a, b}, [](const auto& x, device_matrix product) {
    add_product(1, x[0], x[1], product);
    return true;
  });
}

array resident_self_product(const array& a) {
  if (!fills_a_tile(a)) return {};
  return resident_result(self_product_rule, a.rows(), a.rows(), {a}, [](const auto& x, device_matrix product) {
    add_product(1, x[0], x[0].transposed(), product, triangle::lower);
    mirror_lower(product);
    return true;
  });
}

array resident_cholesky(const array& a) {
  if (!fills_a_tile(a)) return {};
  return resident_result(cholesky_rule, a.rows(), a.rows(), {a}, [](const auto& x, device_matrix factor) {
    return factor_symmetric(x[0], symmetry_tolerance, factor);
  });
}

array resident_solve(const array& lower, bool transpose, const array& b) {
  if (!fills_a_tile(lower) || !is_worth_the_device(lower, b)) return {};
  return resident_result(transpose ? transposed_solve_rule : solve_rule, b.rows(), b.cols(), {lower, b},
                         [&](const auto& x, device_matrix solution) {
                           copy_elements(x[1], solution);
                           solve_triangular(transpose ? x[0].transposed() : x[0],
                                            transpose ? triangle::upper : triangle::lower, solution);
                           return true;
                         });
}

array resident_cumulative_sum(const array& x) {
  if (x.size() < least_scanned_on_device) return {};
  return resident_result(cumulative_sum_rule, x.rows(), x.cols(), {x}, [](const auto& from, device_matrix sums) {
    const auto as_column = [](device_matrix m) { return device_matrix{m.data, m.size(), 1, 1, m.size()}; };
    running_sums(as_column(from[0]), false, as_column(sums));
    return true;
  });
}

bool is_resident_factor(const array& x) { return is_resident(x) && x->rule == &cholesky_rule; }

bool try_product_on_device(double factor, matrix_ref a, matrix_ref b, matrix_ref c, triangle part) {
  return std::min({c.rows, c.cols, a.cols}) >= device_block && succeeds_on_device([&] {
           const array left = dense(a).release();
           const array right = dense(b).release();
           const array product = array::uninitialized(c.rows, c.cols);
           device_work work;
           add_product(factor, work.read(left->storage, a.rows, a.cols), work.read(right->storage, b.rows, b.cols),
                       work.zeros(product->storage, c.rows, c.cols), part);
           bring_home(product->storage);
           add_scaled(1, {product->storage.values(), c.rows, c.cols, 1, c.rows}, c);
           return true;
         });
}

}  // namespace stan_math_like::detail
