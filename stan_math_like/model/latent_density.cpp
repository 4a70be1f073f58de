#include "stan_math_like/model/latent_density.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "stan_math_like/model/hessian.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/platform/thread_state.hpp"
#include "stan_math_like/replay/colouring.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/replay/term_graph.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {
namespace {

/// Of a Hessian that comes from products.
constexpr std::size_t most_latent_entries = std::size_t{1} << 24;

/// A mode is sought to the last digits, and differences would magnify the rounding of floats.
auto rows_in_doubles() { return scoped_value(this_thread.rows_in_singles, false); }

bool has_nan(std::span<const double> values) {
  return std::ranges::any_of(values, [](double x) { return std::isnan(x); });
}

colouring colours_of_pattern(const sparse_hessian& lower) {
  std::vector<colouring::index_list> neighbours(lower.dimension());
  for (std::uint32_t j = 0; j < lower.dimension(); ++j) {
    for (int k = lower.starts[j]; k < lower.starts[j + 1]; ++k) {
      neighbours[j].push_back(lower.rows[k]);
      if (k != lower.starts[j]) neighbours[lower.rows[k]].push_back(j);
    }
  }
  constexpr std::size_t any = std::numeric_limits<std::size_t>::max();
  return *colouring::of(
      neighbours.size(), [&](std::uint32_t row) { return neighbours[row]; }, any, any);
}

}  // namespace

latent_density::latent_density(const model& target, density_terms terms, std::vector<std::uint32_t> latent)
    : target_(target), terms_(terms), latent_(std::move(latent)), gradient_(latent_.size()) {}

latent_density::~latent_density() = default;

double latent_density::run_model() {
  whole_gradient_.resize(point_.size());
  const double value = target_.log_density(point_, whole_gradient_, terms_);
  std::ranges::transform(latent_, gradient_.begin(), [&](std::uint32_t i) { return whole_gradient_[i]; });
  return value;
}

/// Keeps the graph's Hessian, for its pattern.
void latent_density::leave_graph() {
  is_exact_ = false;
  refusal_ = "a derivative is not a number at this point";
  hessian_ = graph_->hessian();
  run_model();
}

double latent_density::move_to(std::span<const double> point) {
  const auto precision = rows_in_doubles();
  is_exact_ = graph_ && graph_->move_to(point, gradient_);
  if (!is_exact_ && may_record_) {
    hessian_query asked{.point = point, .terms = &graph_, .latent = latent_};
    is_exact_ = target_.differentiate_twice(asked, terms_) && graph_->move_to(point, gradient_);
    may_record_ = is_exact_ || asked.is_about_the_point || graph_;
    refusal_ = asked.refusal;
  }
  point_.assign(point.begin(), point.end());
  const double value = is_exact_ ? graph_->value() : run_model();
  return std::isfinite(value) && all_finite(gradient_) ? value : -HUGE_VAL;
}

const sparse_hessian& latent_density::hessian() {
  const auto precision = rows_in_doubles();
  if (is_exact_) {
    if (const sparse_hessian& exact = graph_->hessian(); !has_nan(exact.values)) return exact;
    leave_graph();
    std::vector<double> whole(point_.size());
    const auto times = [&](std::span<const double> vector, std::span<double> product) {
      hessian_times(target_, point_, widened(vector), whole, terms_);
      std::ranges::transform(latent_, product.begin(), [&](std::uint32_t i) { return whole[i]; });
      return true;
    };
    colours_of_pattern(hessian_).recover(times, hessian_);
    return hessian_;
  }
  sparse_hessian whole;
  hessian_query asked{.point = point_, .whole = &whole, .most_entries = most_latent_entries};
  if (!target_.differentiate_twice(asked, terms_)) {
    if (asked.is_too_dense || point_.size() * point_.size() > 2 * most_latent_entries) {
      throw std::length_error(concat("the Laplace approximation would need a Hessian of over ", most_latent_entries,
                                     " entries, since ", refusal_));
    }
    whole = stan_math_like::hessian(target_, point_, terms_);
  }
  std::vector<int> place_of(point_.size(), -1);
  for (std::size_t k = 0; k < latent_.size(); ++k) place_of[latent_[k]] = static_cast<int>(k);
  hessian_ = {};
  for (const std::uint32_t j : latent_) {
    for (int k = whole.starts[j]; k < whole.starts[j + 1]; ++k) {
      if (place_of[whole.rows[k]] < 0) continue;
      hessian_.rows.push_back(place_of[whole.rows[k]]);
      hessian_.values.push_back(whole.values[k]);
    }
    hessian_.starts.push_back(static_cast<int>(hessian_.rows.size()));
  }
  return hessian_;
}

std::vector<double> latent_density::widened(std::span<const double> latent_values) const {
  std::vector<double> all(point_.size());
  for (std::size_t k = 0; k < latent_.size(); ++k) all[latent_[k]] = latent_values[k];
  return all;
}

/// The gradient of `left' H right` is the derivative of `H left` along `right`. It is taken to the fourth order, in
/// steps of a hundredth of each coordinate's standard deviation.
void latent_density::add_differences(std::span<const double> covariance, std::span<double> gradient) const {
  constexpr double step = 0.01;
  constexpr std::pair<double, double> stencil[] = {{-2, 1.0 / 12}, {-1, -2.0 / 3}, {1, 2.0 / 3}, {2, -1.0 / 12}};
  std::vector<double> scales(latent_.size()), product(point_.size());
  for (std::size_t k = 0; k < scales.size(); ++k) {
    const double deviation = std::sqrt(std::fabs(covariance[hessian_.starts[k]]));
    scales[k] = std::clamp(deviation, 1e-100, std::max(1.0, std::fabs(point_[latent_[k]])));
  }
  colours_of_pattern(hessian_).split_trace(covariance, scales,
                                           [&](std::span<const double> left, std::span<const double> right) {
                                             for (const auto& [reach, weight] : stencil) {
                                               std::vector<double> moved = point_;
                                               add_multiple(reach * step, widened(right), moved);
                                               hessian_times(target_, moved, widened(left), product, terms_);
                                               add_multiple(weight / (2 * step), product, gradient);
                                             }
                                           });
}

std::vector<double> latent_density::pull_back(double weight, std::span<const double> covariance,
                                              std::span<const double> direction) {
  const auto precision = rows_in_doubles();
  std::vector<double> gradient(target_.dimension());
  if (is_exact_) {
    graph_->pull_back(weight, covariance, direction, gradient);
    if (!has_nan(gradient)) return gradient;
    leave_graph();
    std::ranges::fill(gradient, 0.0);
  }
  if (!direction.empty()) hessian_times(target_, point_, widened(direction), gradient, terms_);
  add_multiple(weight, whole_gradient_, gradient);
  if (!covariance.empty()) add_differences(covariance, gradient);
  return gradient;
}

}  // namespace stan_math_like::detail
