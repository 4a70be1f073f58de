// Turns one row of constrained values, in the order of Stan's CSV, into the variables that a model can unconstrain.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/data/data.hpp"

namespace stan_math_like::detail {

/// `a.1.2:3.4` is of the variable `a`.
inline std::string variable_of(std::string_view column) {
  return std::string(column.substr(0, column.find_first_of(".:")));
}

/// As a data file would place it: `t.3:1.2` is element {3, 2} of `t.1`.
struct column_place {
  explicit column_place(const std::string& column);

  std::string variable;
  std::vector<std::size_t> indices;
};

class column_values {
 public:
  /// `names` are a model's own: `a`, `b.2.1`, `t.3:1.2`.
  explicit column_values(std::span<const std::string> names);

  /// `row` has one value for each name.
  data_source operator()(std::span<const double> row) const;

 private:
  /// The columns of each variable, by their indices.
  std::map<std::string, std::map<std::vector<std::size_t>, std::size_t>> variables_;
};

}  // namespace stan_math_like::detail
