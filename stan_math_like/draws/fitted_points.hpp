// The parameters in the rows of an earlier run's CSV file, as unconstrained points.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/model/column_values.hpp"
#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail {

/// The point of a JSON file or an R dump that gives every parameter, perhaps as an earlier run wrote them.
std::vector<double> read_given_point(const model& target, const std::string& path);

class fitted_points {
 public:
  /// Columns are found by name. Throws std::invalid_argument if one is missing, or if there is no row.
  fitted_points(const model& target, std::string path, draw_rows rows = draw_rows::all);

  std::size_t size() const { return file_.draw_count(); }
  /// Throws std::invalid_argument, naming the row, if a value breaks its constraint.
  std::vector<double> operator[](std::size_t row) const;

  /// One of the settings that open the file; empty if it is not there.
  std::string setting(const std::string& key) const;

 private:
  const model& target_;
  std::string path_;
  std::vector<std::string> names_;
  column_values variables_;
  chain_draws file_;
  std::vector<std::size_t> columns_;
};

}  // namespace stan_math_like::detail
