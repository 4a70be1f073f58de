#include "stan_math_like/infer/fitted_points.hpp"

#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

fitted_points::fitted_points(const model& target, std::string path)
    : target_(target),
      path_(std::move(path)),
      names_(target.column_names({false, false})),
      variables_(names_),
      file_(read_columns(path_, names_)) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < file_.names.size(); ++i) places.emplace(file_.names[i], i);
  for (const std::string& name : names_) {
    const auto found = places.find(name);
    if (found == places.end()) {
      throw std::invalid_argument(
          concat("Mismatch between model and fitted parameters: '", path_, "' has no column for the parameter ", name));
    }
    columns_.push_back(found->second);
  }
  if (size() == 0) throw std::invalid_argument(concat('\'', path_, "' holds no draws"));
}

std::vector<double> fitted_points::operator[](std::size_t row) const {
  std::vector<double> values;
  values.reserve(columns_.size());
  for (const std::size_t column : columns_) values.push_back(file_.columns[column][row]);
  std::vector<double> point(target_.dimension());
  try {
    const rounding_allowance rounded;
    target_.unconstrain(variables_(values), point, true);
  } catch (const std::domain_error& outside) {
    throw std::invalid_argument(concat('\'', path_, "', draw ", row + 1, ": ", outside.what()));
  }
  return point;
}

std::string fitted_points::setting(const std::string& key) const {
  const auto found = file_.settings.find(key);
  return found == file_.settings.end() ? "" : found->second;
}

}  // namespace stan_math_like::detail
