#include "stan_math_like/fun/transforms.hpp"

#include "stan_math_like/fun/containers.hpp"
#include "stan_math_like/fun/log_scale.hpp"

namespace stan_math_like::detail {
namespace {

/// Of `inv_logit`.
struct log_slope_row {
  static constexpr std::string_view name = "lub_jacobian";
  static sym value(sym x) { return -fabs(x) - 2.0 * log1p_exp(-fabs(x)); }
  static auto partials(sym x, sym /*result*/) { return std::tuple{1.0 - 2.0 * inv_logit(x)}; }
};

struct bounds_width_row {
  static constexpr std::string_view name = "lub_constrain";
  static constexpr std::tuple arguments{argument{"lb", rules::anything}, argument{"ub", rules::anything}};
  static sym value(sym lower, sym upper) { return upper - lower; }
  static std::vector<relation> relations(sym lower, sym upper) {
    return {{0, "less than ub", lower < upper || lower == -constants::infinity || upper == constants::infinity}};
  }
};

struct log_multiplier_row {
  static constexpr std::string_view name = "offset_multiplier_constrain";
  static constexpr std::tuple arguments{argument{"offset", rules::finite},
                                        argument{"multiplier", rules::positive_finite}};
  static sym value(sym /*offset*/, sym multiplier) { return log(multiplier); }
};

template <typename Row>
array applied(const array& x, const auto&... rest) {
  return map<Row>(x, rest...);
}
template <typename Row>
var applied(var x, const auto&... rest) {
  return apply_to_scalars<Row>(x, rest...);
}

template <typename T>
T above_bound(const T& x, const auto& lower) {
  return applied<add_row>(applied<exp_row>(x), lower);
}
template <typename T>
T below_bound(const T& x, const auto& upper) {
  return applied<add_row>(applied<negate_row>(applied<exp_row>(x)), upper);
}
template <typename T>
T affine_image(const T& x, const auto& offset, const auto& multiplier) {
  return applied<add_row>(applied<multiply_row>(x, multiplier), offset);
}

double count_of(const array& x) { return static_cast<double>(x.size()); }
double count_of(var /*x*/) { return 1; }

void check_limit_shapes(std::string_view function, const array& x, const array& first, const array& second) {
  const array all[] = {x, first, second};
  check_same_shape(function, all);
}

}  // namespace

template <typename T>
T rescaled(const T& x, var offset, var multiplier, running_sum* jacobian) {
  if (jacobian != nullptr) jacobian->add(log(multiplier) * count_of(x));
  return affine_image(x, offset, multiplier);
}

template <typename T>
T within_bounds(const T& x, var lower, var upper, running_sum* jacobian) {
  const bool has_lower = lower != -constants::infinity;
  const bool has_upper = upper != constants::infinity;
  if (!has_lower && !has_upper) return x;
  if (jacobian != nullptr) jacobian->add(has_lower && has_upper ? applied<log_slope_row>(x) : x);
  if (has_lower && has_upper) return rescaled(applied<inv_logit_row>(x), lower, upper - lower, jacobian);
  return has_lower ? above_bound(x, lower) : below_bound(x, upper);
}

template array rescaled(const array&, var, var, running_sum*);
template var rescaled(const var&, var, var, running_sum*);
template array within_bounds(const array&, var, var, running_sum*);
template var within_bounds(const var&, var, var, running_sum*);

array within_each_bound(const array& x, const array& lower, const array& upper, running_sum* jacobian) {
  check_limit_shapes(bounds_width_row::name, x, lower, upper);
  if (lower->kind == node_kind::number && upper->kind == node_kind::number) {
    const var least(lower->number, lower->first_id), greatest(upper->number, upper->first_id);
    elementwise<bounds_width_row>(least, greatest);  // For its check.
    return within_bounds(x, least, greatest, jacobian);
  }
  const array width = map<bounds_width_row>(lower, upper);
  const array has_lower = map<not_equal_row>(lower, array::literal(-constants::infinity));
  const array has_upper = map<not_equal_row>(upper, array::literal(constants::infinity));
  const auto by_case = [&](const array& both, const array& above, const array& below, const array& neither) {
    return map<select_row>(has_lower, map<select_row>(has_upper, both, above),
                           map<select_row>(has_upper, below, neither));
  };
  if (jacobian != nullptr) {
    jacobian->add(by_case(map<add_row>(map<log_row>(width), map<log_slope_row>(x)), x, x, array::literal(0)));
  }
  return by_case(affine_image(map<inv_logit_row>(x), lower, width), above_bound(x, lower), below_bound(x, upper), x);
}

array each_rescaled(const array& x, const array& offset, const array& multiplier, running_sum* jacobian) {
  check_limit_shapes(log_multiplier_row::name, x, offset, multiplier);
  const array log_slope = map<log_multiplier_row>(offset, multiplier);
  if (jacobian != nullptr) {
    jacobian->add(log_slope.is_scalar() ? map<multiply_row>(log_slope, static_cast<double>(x.size())) : log_slope);
  }
  return affine_image(x, offset, multiplier);
}

array of_unit_length(const array& x, running_sum* jacobian) {
  const auto [direction, term] = direction_of(along_axis{axis::all}, x);
  if (jacobian != nullptr) jacobian->add(term);
  return direction;
}

}  // namespace stan_math_like::detail
