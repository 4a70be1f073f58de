// A step is written once, over either side's matrices. Its result starts as zeros, and `operand(k, rows, cols)` gives
// its operands.
#include "stan_math_like/linalg/resident_rules.hpp"

#include <algorithm>

#include "stan_math_like/expr/ir.hpp"
#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/linalg/gemm.hpp"
#include "stan_math_like/opencl/device_algebra.hpp"

namespace stan_math_like::detail {
namespace {

void copy_lower(matrix_ref from, matrix_ref to, double diagonal_factor = 1) {
  for (std::size_t j = 0; j < to.cols; ++j) {
    for (std::size_t i = 0; i < to.rows; ++i) to(i, j) = i > j ? from(i, j) : i == j ? diagonal_factor * from(i, j) : 0;
  }
}

void running_sums(matrix_ref from, bool from_bottom, matrix_ref to) {
  double sum = 0;
  for (std::size_t step = 0; step < to.rows; ++step) {
    const std::size_t i = from_bottom ? to.rows - 1 - step : step;
    to(i, 0) = sum += from(i, 0);
  }
}

template <typename Step>
void step_on_host(dense_sides sides, std::span<const buffer* const> operands, const buffer& result) {
  const auto laid_over = [](const buffer& array, std::size_t rows, std::size_t cols) {
    return matrix_ref{array.values(), rows, cols, 1, rows};
  };
  std::fill_n(result.values(), result.size, 0.0);
  Step::run([&](int k, std::size_t rows, std::size_t cols) { return laid_over(*operands[k], rows, cols); },
            laid_over(result, sides.rows, sides.cols), sides.inner);
}

template <typename Step>
void step_on_device(dense_sides sides, std::span<const buffer* const> operands, const buffer& result) {
  device_work work;
  Step::run([&](int k, std::size_t rows, std::size_t cols) { return work.read(*operands[k], rows, cols); },
            work.zeros(result, sides.rows, sides.cols), sides.inner);
  work.finish();
}

template <typename Step>
constexpr dense_routine routine_of{Step::name, step_on_host<Step>, step_on_device<Step>};

struct times_transpose {
  static constexpr const char* name = "A * B'";
  static void run(auto operand, auto result, std::size_t inner) {
    add_product(1, operand(0, result.rows, inner), operand(1, result.cols, inner).transposed(), result);
  }
};

struct transpose_times {
  static constexpr const char* name = "A' * B";
  static void run(auto operand, auto result, std::size_t inner) {
    add_product(1, operand(0, inner, result.rows).transposed(), operand(1, inner, result.cols), result);
  }
};

struct both_ways_times {
  static constexpr const char* name = "(A + A') * B";
  static void run(auto operand, auto result, std::size_t /*inner*/) {
    const auto square = operand(0, result.rows, result.rows);
    add_product(1, square, operand(1, result.rows, result.cols), result);
    add_product(1, square.transposed(), operand(1, result.rows, result.cols), result);
  }
};

struct lower_of_negated_product {
  static constexpr const char* name = "lower triangle of -A * B'";
  static void run(auto operand, auto result, std::size_t inner) {
    add_product(-1, operand(0, result.rows, inner), operand(1, result.cols, inner).transposed(), result,
                triangle::lower);
  }
};

template <bool Transposed>
struct triangular_solve {
  static constexpr const char* name = "triangular solve";
  static void run(auto operand, auto result, std::size_t /*inner*/) {
    const auto lower = operand(0, result.rows, result.rows);
    copy_elements(operand(1, result.rows, result.cols), result);
    solve_triangular(Transposed ? lower.transposed() : lower, Transposed ? triangle::upper : triangle::lower, result);
  }
};

struct factored_adjoint {
  static constexpr const char* name = "adjoint of a Cholesky factorisation";
  static void run(auto operand, auto result, std::size_t /*inner*/) {
    copy_lower(operand(1, result.rows, result.rows), result);
    reverse_cholesky(operand(0, result.rows, result.rows), result);
    copy_lower(result, result, 0.5);
  }
};

struct sums_from_the_end {
  static constexpr const char* name = "cumulative sum from the end";
  static void run(auto operand, auto result, std::size_t /*inner*/) {
    running_sums(operand(0, result.rows, 1), true, result);
  }
};

int product_adjoint(graph& code, const dense_call& call, std::size_t operand) {
  const auto [rows, cols, inner] = call.sides;
  return operand == 0 ? code.add(routine_of<times_transpose>, {rows, inner, cols}, {call.adjoint, call.values[1]})
                      : code.add(routine_of<transpose_times>, {inner, cols, rows}, {call.values[0], call.adjoint});
}

int self_product_adjoint(graph& code, const dense_call& call, std::size_t /*operand*/) {
  return code.add(routine_of<both_ways_times>, {call.sides.rows, call.sides.inner}, {call.adjoint, call.values[0]});
}

int cholesky_adjoint(graph& code, const dense_call& call, std::size_t /*operand*/) {
  return code.add(routine_of<factored_adjoint>, call.sides, {call.result, call.adjoint});
}

template <bool Transposed>
int solve_adjoint(graph& code, const dense_call& call, std::size_t operand) {
  const int pulled = code.add(routine_of<triangular_solve<!Transposed>>, call.sides, {call.values[0], call.adjoint});
  if (operand == 1) return pulled;
  return code.add(routine_of<lower_of_negated_product>, {call.sides.rows, call.sides.rows, call.sides.cols},
                  {Transposed ? call.result : pulled, Transposed ? pulled : call.result});
}

int cumulative_sum_adjoint(graph& code, const dense_call& call, std::size_t /*operand*/) {
  return code.add(routine_of<sums_from_the_end>, {call.sides.rows * call.sides.cols, 1}, {call.adjoint});
}

}  // namespace

const dense_rule product_rule{"multiply", product_adjoint};
const dense_rule self_product_rule{"tcrossprod", self_product_adjoint};
const dense_rule cholesky_rule{"cholesky_decompose", cholesky_adjoint};
const dense_rule solve_rule{"solve_lower", solve_adjoint<false>};
const dense_rule transposed_solve_rule{"solve_lower_transposed", solve_adjoint<true>};
const dense_rule cumulative_sum_rule{"cumulative_sum", cumulative_sum_adjoint};

}  // namespace stan_math_like::detail
