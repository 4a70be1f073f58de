// Restates a value as columns of data times coefficients that are the same for all rows of a group.
#pragma once

#include <map>

#include "stan_math_like/expr/ir.hpp"

namespace stan_math_like::detail {

/// `scale` times the sum of coefficient times column.
struct column_form {
  std::map<int, sym> terms;  // By the column's node. Empty if the value is not linear.
  /// Kept apart, since coefficients that were each rounded after scaling would cancel less well.
  sym scale = 1.0;
};

/// Extends the graph that is being built.
class linear_forms {
 public:
  explicit linear_forms(graph& code) : code_(code) {}

  const column_form& of(int node, int depth = 0);

 private:
  column_form find(int node, int depth);
  column_form of_dot(const instruction& dot);

  graph& code_;
  std::map<int, column_form> forms_;
};

}  // namespace stan_math_like::detail
