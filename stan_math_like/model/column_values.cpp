#include "stan_math_like/model/column_values.hpp"

#include <cstdlib>
#include <utility>

#include "stan_math_like/support/complex_names.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

column_place::column_place(const std::string& column) : variable(variable_of(column)) {
  for (std::size_t mark = variable.size(); mark < column.size(); mark = column.find_first_of(".:", mark + 1)) {
    const std::size_t number = std::strtoul(column.c_str() + mark + 1, nullptr, 10);
    if (column[mark] == ':') variable += concat('.', number);
    if (column[mark] == '.') indices.push_back(number);
  }
  if (const std::optional<int> part = complex_part_in(column)) indices.back() = *part + 1;
}

column_values::column_values(std::span<const std::string> names) {
  for (std::size_t column = 0; column < names.size(); ++column) {
    const column_place place(names[column]);
    variables_[place.variable][place.indices] = column;
  }
}

data_source column_values::operator()(std::span<const double> row) const {
  data_source source;
  for (const auto& [name, columns] : variables_) {
    std::vector<double> values;
    values.reserve(columns.size());
    for (const auto& [indices, column] : columns) values.push_back(row[column]);
    // The last element's indices are the dimensions.
    source.set(name, columns.rbegin()->first, std::move(values));
  }
  return source;
}

}  // namespace stan_math_like::detail
