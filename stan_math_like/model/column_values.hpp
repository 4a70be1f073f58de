// Turns one row of constrained values, in the order of Stan's CSV, into the variables that a model can unconstrain.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/data/data.hpp"

namespace stan_math_like::detail {

class column_values {
 public:
  /// `names` are a model's own: `a`, `b.2.1`, `t.3:1.2`.
  explicit column_values(std::span<const std::string> names);

  /// `row` has one value for each name.
  data_source operator()(std::span<const double> row) const;

 private:
  /// The JSON text that stands before a column's value.
  struct slot {
    std::string before;
    std::size_t column;
  };
  struct name_tree;

  void lay_out(const name_tree& tree);

  std::vector<slot> slots_;
  std::string ending_;
};

}  // namespace stan_math_like::detail
