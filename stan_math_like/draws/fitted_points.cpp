#include "stan_math_like/draws/fitted_points.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "stan_math_like/model/rounding.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// CmdStan's default was once 6. More than 8 would leave no room for the sampler's own rounding.
int digits_in(const chain_draws& file) {
  const double digits = file.number("sig_figs", -1);
  return digits >= 0 ? static_cast<int>(std::clamp(digits, 1.0, 8.0)) : 6;
}

}  // namespace

std::vector<double> read_given_point(const model& target, const std::string& path) {
  std::vector<double> point(target.dimension());
  const rounding_allowance allowance(rounded::breaches);
  target.unconstrain(data_source::from_file(path), point, true);
  return point;
}

fitted_points::fitted_points(const model& target, std::string path, draw_rows rows)
    : target_(target),
      path_(std::move(path)),
      names_(target.column_names({false, false})),
      variables_(names_),
      file_(read_columns(path_, names_, rows)) {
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
    const rounding_allowance allowance(rounded::draws, digits_in(file_));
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
