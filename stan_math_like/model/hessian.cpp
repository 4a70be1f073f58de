#include "stan_math_like/model/hessian.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "stan_math_like/model/objective.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/replay/recorded_function.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like {
namespace {

using namespace detail;

/// The cube root of epsilon, which balances the error of truncation against that of rounding.
constexpr double relative_step = 6.0554544523933395e-6;

void check_has_dimension(const char* function, const char* what, std::size_t size, const model& target) {
  if (size == target.dimension()) return;
  throw std::invalid_argument(
      concat(function, ": the ", what, " has ", size, " values, but the dimension is ", target.dimension()));
}

/// The step moves no coordinate by more than a fixed share of its own size, or of 1.
void differences_along(const model& target, const hessian_query& asked, density_terms terms) {
  const std::size_t size = asked.point.size();
  double reach = 0;
  for (std::size_t i = 0; i < size; ++i)
    reach = std::max(reach, std::fabs(asked.direction[i]) / std::max(1.0, std::fabs(asked.point[i])));
  const double step = relative_step / (reach > 0 ? reach : 1);
  std::vector<double> moved(size), ahead(size), behind(size);
  for (const auto& [signed_step, gradient] : {std::pair{step, &ahead}, std::pair{-step, &behind}}) {
    for (std::size_t i = 0; i < size; ++i) moved[i] = asked.point[i] + signed_step * asked.direction[i];
    target.log_density(moved, *gradient, terms);
  }
  for (std::size_t i = 0; i < size; ++i) asked.product[i] = (ahead[i] - behind[i]) / (2 * step);
}

sparse_hessian full_triangle(std::size_t size) {
  if (size * (size + 1) / 2 > std::numeric_limits<int>::max())
    throw std::length_error(concat("hessian: a full one of ", size, " parameters has too many entries"));
  sparse_hessian result{.rows = {}, .values = std::vector<double>(size * (size + 1) / 2), .products = size};
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t i = j; i < size; ++i) result.rows.push_back(static_cast<int>(i));
    result.starts.push_back(static_cast<int>(result.rows.size()));
  }
  return result;
}

sparse_hessian all_differences(const model& target, std::span<const double> point, density_terms terms) {
  const std::size_t size = point.size();
  density_point centre{{point.begin(), point.end()}, std::vector<double>(size)};
  centre.log_density = target.log_density(point, centre.gradient, terms);
  objective density(target, terms);
  sparse_hessian result = full_triangle(size);
  for (std::size_t j = 0; j < size; ++j) {
    const auto beside = [&](double sign) {
      std::vector<double> moved = centre.position;
      moved[j] += sign * relative_step * std::max(1.0, std::fabs(moved[j]));
      const density_point near = density.at(std::move(moved));
      return near.usable() ? near : centre;
    };
    const density_point above = beside(1);
    const density_point below = beside(-1);
    const double width = above.position[j] - below.position[j];
    if (width == 0) {
      throw std::runtime_error(concat("The Hessian cannot be found: the density is not finite after a small step in ",
                                      target.unconstrained_names()[j], '.'));
    }
    for (std::size_t i = 0; i < size; ++i) {
      const auto [column, row] = std::minmax(i, j);
      result.values[result.starts[column] + row - column] +=
          (above.gradient[i] - below.gradient[i]) / (i == j ? width : 2 * width);
    }
  }
  return result;
}

class function_as_model final : public model {
 public:
  explicit function_as_model(const recorded_function& function) : function_(function) {}

  std::string name() const override { return "function"; }
  std::size_t dimension() const override { return function_.dimension(); }
  double log_density(std::span<const double> point, std::span<double> gradient,
                     density_terms /*terms*/) const override {
    return function_(point, gradient);
  }
  bool differentiate_twice(hessian_query& asked, density_terms /*terms*/) const override {
    return function_.differentiate_twice(asked);
  }

 private:
  const recorded_function& function_;
};

}  // namespace

hessian_report hessian_times(const model& target, std::span<const double> point, std::span<const double> direction,
                             std::span<double> product, density_terms terms) {
  check_has_dimension("hessian_times", "point", point.size(), target);
  check_has_dimension("hessian_times", "direction", direction.size(), target);
  check_has_dimension("hessian_times", "product", product.size(), target);
  if (const auto bad = std::ranges::find_if_not(direction, [](double x) { return std::isfinite(x); });
      bad != direction.end()) {
    throw std::domain_error(concat("element ", bad - direction.begin() + 1, " of the vector is not finite"));
  }
  // An exact attempt may write before it gives up.
  const bool overlaps = product.data() == direction.data() || product.data() == point.data();
  if (overlaps && !product.empty()) {
    std::vector<double> apart(product.size());
    const hessian_report report = hessian_times(target, point, direction, apart, terms);
    std::ranges::copy(apart, product.begin());
    return report;
  }
  hessian_query asked{point, direction, product};
  if (target.differentiate_twice(asked, terms)) return {asked.value, {}};
  const double value = target.log_density(point, {}, terms);
  differences_along(target, asked, terms);
  return {value, asked.refusal};
}

sparse_hessian hessian(const model& target, std::span<const double> point, density_terms terms) {
  check_has_dimension("hessian", "point", point.size(), target);
  sparse_hessian result;
  hessian_query asked{.point = point, .whole = &result};
  if (target.differentiate_twice(asked, terms)) return result;
  return all_differences(target, point, terms);
}

hessian_report hessian_times(const recorded_function& function, std::span<const double> point,
                             std::span<const double> direction, std::span<double> product) {
  return hessian_times(function_as_model(function), point, direction, product);
}

sparse_hessian hessian(const recorded_function& function, std::span<const double> point) {
  return hessian(function_as_model(function), point);
}

dense detail::dense_form(const sparse_hessian& entries) {
  dense result(entries.dimension(), entries.dimension());
  for (std::size_t j = 0; j < entries.dimension(); ++j) {
    for (int k = entries.starts[j]; k < entries.starts[j + 1]; ++k)
      result(entries.rows[k], j) = result(j, entries.rows[k]) = entries.values[k];
  }
  return result;
}

}  // namespace stan_math_like
