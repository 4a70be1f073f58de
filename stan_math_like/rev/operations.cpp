#include "stan_math_like/rev/operations.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "stan_math_like/expr/sharp_form.hpp"
#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/record/run_watch.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/scalar_call.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// A deeper tree is stored, which bounds the size of a kernel and every recursion over the graph.
constexpr int deepest_tree = 96;
constexpr std::size_t longest_traced_copy = 16;
constexpr std::size_t widest_concat = 256;
constexpr std::size_t widest_dot = 512;
constexpr std::size_t most_unrolled_products = 256;

array bounded(array x) {
  if (x->depth >= deepest_tree) store(x);
  return x;
}

double nearest_float(double x) { return static_cast<float>(x); }

struct round_to_float_row {
  static constexpr std::string_view name = "to_float";
  static constexpr library_function routine{"nearest_float", nearest_float, nullptr};
  static sym value(sym x) { return call_library(routine, x); }
  static auto partials(sym /*x*/, sym /*result*/) { return std::tuple{1.0}; }
};

struct larger_row {
  static constexpr std::string_view name = "max";
  static sym value(sym a, sym b) { return select(a > b || a != a, a, b); }
};

constexpr double unknown = recorded_value{}.constant;

struct at_most_row {
  static constexpr std::string_view name = "at_most";
  static constexpr std::tuple arguments{argument{"x", rules::anything}, argument{"limit", rules::anything}};
  static sym value(sym x, sym /*limit*/) { return x; }
  static std::vector<relation> relations(sym x, sym limit) { return {{0, "at most the limit", x <= limit}}; }
};

/// A recording presumes that a concentration is ordinary, and does not hold where it is not.
double bound_on_concentration(const array& x, double ordinary) {
  if (!is_traced(x)) return bound_on(*x.get());
  if (x->kind == node_kind::number) return var(unknown, x->first_id) <= ordinary ? ordinary : HUGE_VAL;
  if (recording::current().options.is_careful) return HUGE_VAL;
  const array operands[] = {x, array::literal(ordinary)};
  defer_check(primitive_of<at_most_row>, operands);
  return ordinary;
}

/// Checks the operands that are numbers, and returns whether that was all there is to check.
bool check_numbers(const primitive& row, std::span<const array> operands) {
  if (speculation_scope::active() || mask_scope::current()) return false;
  bool complete = row.relations == nullptr;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i]->kind == node_kind::number && is_traced(operands[i]->first_id)) {
      const watched_check checking;
      const rule& allowed = row.arguments[i].allowed;
      if (!allowed.must_be.empty() && !allows(allowed, var(unknown, operands[i]->first_id)))
        throw cannot_record{"a check fails", true};
    } else if (operands[i]->kind == node_kind::number || operands[i]->kind == node_kind::literal) {
      check_rule(row, i, operands[i]->number);
    } else if (!row.arguments[i].allowed.must_be.empty()) {
      complete = false;
    }
  }
  return complete;
}

/// A row-wise product or maximum of many rows and many columns, by folding the matrix in half.
array fold_columns(reduction how, array source) {
  const auto rows = static_cast<std::int32_t>(source.rows());
  while (source.cols() > few_columns) {
    const std::size_t half = source.cols() / 2;
    const auto columns = [&](std::size_t first, std::size_t count) {
      return view(source, rows, count, {static_cast<std::int32_t>(first) * rows, 1, rows});
    };
    const array left = columns(0, half);
    const array right = columns(half, half);
    const array parts[] = {how == reduction::max ? map<larger_row>(left, right) : map<multiply_row>(left, right),
                           columns(2 * half, source.cols() % 2)};
    source = concat(parts, rows, half + source.cols() % 2);
    store(source);
  }
  return build::reduce(how, axis::rowwise, source);
}

}  // namespace

array map(const primitive& row, std::span<const array> operands, kept_terms kept) {
  const primitive& chosen =
      row_for(row, [&](std::size_t i) { return bound_on_concentration(operands[i], row.sharp->from); });
  array result = build::apply(chosen, operands, kept);
  if (row.has_checks() && !check_numbers(row, operands)) defer_check(row, operands);
  return bounded(std::move(result));
}

void check_same_shape(std::string_view function, std::span<const array> operands) {
  const array* first = nullptr;
  for (const array& x : operands) {
    if (x.is_scalar()) continue;
    if (first == nullptr) first = &x;
    if (x.rows() != first->rows() || x.cols() != first->cols()) {
      throw std::invalid_argument(detail::concat(function, ": the shapes of the arguments (", first->rows(), " by ",
                                                 first->cols(), " and ", x.rows(), " by ", x.cols(), ") must match"));
    }
  }
}

array round_to_float(const array& x) { return map<round_to_float_row>(x); }

array view(const array& source, std::size_t rows, std::size_t cols, strides steps) {
  array lazy = build::view(source, rows, cols, steps);
  if (rows * cols > longest_traced_copy || !source.is_stored() || source.size() > longest_traced_copy ||
      !is_traced(source))
    return bounded(std::move(lazy));
  // In a recording a copy moves nothing, and keeps small matrices out of plans.
  array copy = array::uninitialized(rows, cols);
  for (std::int64_t i = 0, height = static_cast<std::int64_t>(rows); i < static_cast<std::int64_t>(copy.size()); ++i)
    set_element(copy, i, element(source, steps.offset + i % height * steps.row_step + i / height * steps.col_step));
  return copy;
}

array reshape(const array& source, std::size_t rows, std::size_t cols) {
  if (rows * cols != source.size()) {
    throw std::invalid_argument(
        detail::concat("reshape: ", source.size(), " elements cannot fill ", rows, " by ", cols));
  }
  if (rows == source.rows() && cols == source.cols() && !source.is_scalar()) return source;
  return view(source, rows, cols, {0, 1, static_cast<std::int32_t>(rows)});
}

array transposed(const array& source) {
  return view(source, source.cols(), source.rows(), {0, static_cast<std::int32_t>(source.rows()), 1});
}

array broadcast(const array& value, std::size_t rows, std::size_t cols) { return view(value, rows, cols, {0, 0, 0}); }

array as_scalar(const array& source, std::size_t position) { return bounded(build::as_scalar(source, position)); }

array gather(const array& source, const array& positions) { return bounded(build::gather(source, positions)); }

array gather_checked(const array& source, const array& indices, std::string_view variable) {
  defer_index_check(indices, source.size(), variable);
  return gather(source, map<subtract_row>(indices, array::literal(1)));
}

array scatter_add(const array& values, const array& positions, std::size_t size) {
  return bounded(build::scatter_add(values, positions, size));
}

array reduce(reduction how, axis along, const array& source) {
  if (along == axis::colwise) return transposed(reduce(how, axis::rowwise, transposed(source)));
  if (along == axis::rowwise && how != reduction::sum && source.rows() > few_columns)
    return bounded(fold_columns(how, source));
  return bounded(build::reduce(how, along, source));
}

array concat(std::span<const array> parts, std::size_t rows, std::size_t cols) {
  if (parts.size() <= widest_concat) return bounded(build::concat(parts, rows, cols));
  pooled_vector<array> runs;
  for (std::size_t first = 0; first < parts.size(); first += widest_concat) {
    const std::span<const array> run = parts.subspan(first, std::min(widest_concat, parts.size() - first));
    std::size_t size = 0;
    for (const array& part : run) size += part.size();
    store(runs.emplace_back(build::concat(run, size, 1)));
  }
  return concat(std::span<const array>(runs), rows, cols);
}

array dense_operation(const dense_rule& rule, std::span<const array> operands) {
  return bounded(build::dense(rule, operands));
}

bool is_skinny_product(const array& a, const array& b) {
  if (a.cols() != b.rows()) return true;  // For the error.
  if (a.rows() == 1 && b.cols() == 1) return true;
  if (b.cols() > few_columns) return a.cols() <= 1;
  // A dense product has no tangent.
  const bool must_fuse = this_thread.recorder != nullptr && this_thread.recorder->has_tangents() && !is_traced(a);
  if (!a.is_differentiable() && a.rows() > 1) return a.cols() <= widest_dot || must_fuse;
  return a.cols() <= few_columns && a.cols() * b.cols() <= most_unrolled_products;
}

array skinny_product(const array& a, const array& b) {
  if (a.rows() == 1 && b.cols() == 1 && a.cols() == b.rows()) return reshape(sum_all(map<multiply_row>(a, b)), 1, 1);
  return bounded(build::product(a, b));
}

}  // namespace stan_math_like::detail
