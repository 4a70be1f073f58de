#include "stan_math_like/linalg/taped.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Whether a view shows each element of its source once, by columns or else by rows.
bool shows_whole_source(const node& x, bool by_columns) {
  if (x.kind != node_kind::view || x.scalar || x.view.offset != 0) return false;
  if (x.operands[0]->scalar || x.operands[0]->size() != x.size()) return false;
  const auto steps_by = [](std::uint32_t count, std::int64_t step, std::int64_t wanted) {
    return count <= 1 || step == wanted;
  };
  return steps_by(x.rows, x.view.row_step, by_columns ? 1 : x.cols) &&
         steps_by(x.cols, x.view.col_step, by_columns ? x.rows : 1);
}

std::string sides_of(const array& x) { return concat(x.rows(), " by ", x.cols()); }

std::string entry_is(argument_name name, matrix_ref x, std::size_t i, std::size_t j) {
  return concat(name.argument, '[', i + 1, x.cols > 1 ? concat(", ", j + 1) : "", "] is ", x(i, j));
}

[[noreturn]] void reject_call(std::string_view function, std::string_view text) {
  settle_checks();
  throw std::domain_error(concat(function, ": ", text));
}

}  // namespace

taped_matrix::taped_matrix(const array& x) : matrix_ref{nullptr, x.rows(), x.cols(), 1, x.rows()} {
  node* source = x.get();
  if (!shows_whole_source(*source, true) && shows_whole_source(*source, false)) {
    row_step = cols;
    col_step = 1;
    source = source->operands[0];
  }
  while (shows_whole_source(*source, true)) source = source->operands[0];
  stored_ = source->scalar ? broadcast(x, 1, 1) : share(source);
  values(stored_);
  data = stored_->storage.values();
}

taped_matrix::taped_matrix(dense values, bool differentiable)
    : matrix_ref(values), stored_(std::move(values).release()) {
  if (differentiable && size() > 0) stored_ = make_variables(std::move(stored_));
  data = stored_->storage.values();
}

void check_square(argument_name name, const array& x) {
  if (x.rows() == x.cols()) return;
  throw std::invalid_argument(concat(name.function, ": ", name.argument, " is ", sides_of(x), ", but must be square"));
}

void check_multiplicable(std::string_view function, const array& a, const array& b) {
  if (a.cols() == b.rows()) return;
  throw std::invalid_argument(concat(function, ": the columns of a ", sides_of(a), " matrix and the rows of a ",
                                     sides_of(b), " matrix must match in size"));
}

void reject_argument(argument_name name, std::string_view complaint) {
  reject_call(name.function, concat(name.argument, ' ', complaint));
}

void check_symmetric(argument_name name, matrix_ref x) {
  for (std::size_t top = 0; top < x.rows; top += crossing_strip) {
    for (std::size_t j = top + 1; j < x.cols; ++j) {
      for (std::size_t i = top; i < std::min(j, top + crossing_strip); ++i) {
        if (std::fabs(x(i, j) - x(j, i)) <= symmetry_tolerance) continue;
        reject_argument(name, concat("is not symmetric: ", entry_is(name, x, i, j), ", but ", entry_is(name, x, j, i)));
      }
    }
  }
}

void check_lower_triangular(argument_name name, matrix_ref x) {
  for (std::size_t j = 1; j < x.cols; ++j) {
    for (std::size_t i = 0; i < std::min(j, x.rows); ++i) {
      if (x(i, j) != 0) reject_argument(name, concat("is not lower triangular: ", entry_is(name, x, i, j)));
    }
  }
}

void check_elements(argument_name name, matrix_ref x, const rule& allowed) {
  for (std::size_t j = 0; j < x.cols; ++j) {
    for (std::size_t i = 0; i < x.rows; ++i) {
      if (!allowed.allows(x(i, j)))
        reject_call(name.function, concat(entry_is(name, x, i, j), ", but must be ", allowed.must_be));
    }
  }
}

void check_scalar(argument_name name, double x, const rule& allowed) {
  if (!allowed.allows(x)) reject_argument(name, concat("is ", x, ", but must be ", allowed.must_be));
}

}  // namespace stan_math_like::detail
