// Stan's constraining transforms, as functions that a program may call.
#pragma once

#include "stan_math_like/program/program.hpp"

namespace stan_math_like::detail::lang {

inline running_sum* jacobian_of(context& c) { return c.jacobian ? &c.target : nullptr; }

/// `rows` and `cols` are those of a result that its free values do not settle.
tensor constrain_values(constraint rule, const tensor& free, running_sum* jacobian, int rows = 0, int cols = 0);
tensor unconstrain_values(constraint rule, const tensor& value, const arg& first = none, const arg& second = none);
real unconstrain_values(constraint rule, real value, const arg& first, const arg& second);

inline tensor constrain(constraint rule, const tensor& free, const arg& first, const arg& second,
                        running_sum* jacobian) {
  return constrain(rule, free.type(), free, first, second, jacobian);
}

/// The three functions of a transform are objects of these three types. `Leading` is `none` for an upper bound.
template <constraint Rule, typename... Leading>
struct transform_of {
  static auto apply(running_sum* jacobian, const auto& free, const auto&... rest) {
    if constexpr (Rule > constraint::scaled) {
      return constrain_values(Rule, free, jacobian, rest...);
    } else {
      const arg limits[2] = {Leading{}..., rest...};
      return constrain(Rule, free, limits[0], limits[1], jacobian);
    }
  }

  struct constrains {
    auto operator()(const auto&... x) const { return apply(nullptr, x...); }
  };
  struct adjusts {
    auto operator()(context& c, const auto&... x) const { return apply(jacobian_of(c), x...); }
  };
  struct unconstrains {
    auto operator()(const auto& value, const auto&... rest) const {
      const arg limits[2] = {Leading{}..., rest...};
      return unconstrain_values(Rule, value, limits[0], limits[1]);
    }
  };
};

inline constexpr transform_of<constraint::bounded>::constrains lower_bound_constrain;
inline constexpr transform_of<constraint::bounded, none_type>::constrains upper_bound_constrain;
inline constexpr transform_of<constraint::bounded>::constrains lower_upper_bound_constrain;
inline constexpr transform_of<constraint::scaled>::constrains offset_multiplier_constrain;
inline constexpr transform_of<constraint::ordered>::constrains ordered_constrain;
inline constexpr transform_of<constraint::positive_ordered>::constrains positive_ordered_constrain;
inline constexpr transform_of<constraint::simplex>::constrains simplex_constrain;
inline constexpr transform_of<constraint::unit_vector>::constrains unit_vector_constrain;
inline constexpr transform_of<constraint::sum_to_zero>::constrains sum_to_zero_constrain;
inline constexpr transform_of<constraint::column_stochastic>::constrains stochastic_column_constrain;
inline constexpr transform_of<constraint::row_stochastic>::constrains stochastic_row_constrain;
inline constexpr transform_of<constraint::cholesky_factor_corr>::constrains cholesky_factor_corr_constrain;
inline constexpr transform_of<constraint::cholesky_factor_cov>::constrains cholesky_factor_cov_constrain;
inline constexpr transform_of<constraint::corr_matrix>::constrains corr_matrix_constrain;
inline constexpr transform_of<constraint::cov_matrix>::constrains cov_matrix_constrain;

inline constexpr transform_of<constraint::bounded>::adjusts lower_bound_jacobian;
inline constexpr transform_of<constraint::bounded, none_type>::adjusts upper_bound_jacobian;
inline constexpr transform_of<constraint::bounded>::adjusts lower_upper_bound_jacobian;
inline constexpr transform_of<constraint::scaled>::adjusts offset_multiplier_jacobian;
inline constexpr transform_of<constraint::ordered>::adjusts ordered_jacobian;
inline constexpr transform_of<constraint::positive_ordered>::adjusts positive_ordered_jacobian;
inline constexpr transform_of<constraint::simplex>::adjusts simplex_jacobian;
inline constexpr transform_of<constraint::unit_vector>::adjusts unit_vector_jacobian;
inline constexpr transform_of<constraint::sum_to_zero>::adjusts sum_to_zero_jacobian;
inline constexpr transform_of<constraint::column_stochastic>::adjusts stochastic_column_jacobian;
inline constexpr transform_of<constraint::row_stochastic>::adjusts stochastic_row_jacobian;
inline constexpr transform_of<constraint::cholesky_factor_corr>::adjusts cholesky_factor_corr_jacobian;
inline constexpr transform_of<constraint::cholesky_factor_cov>::adjusts cholesky_factor_cov_jacobian;
inline constexpr transform_of<constraint::corr_matrix>::adjusts corr_matrix_jacobian;
inline constexpr transform_of<constraint::cov_matrix>::adjusts cov_matrix_jacobian;

inline constexpr transform_of<constraint::bounded>::unconstrains lower_bound_unconstrain;
inline constexpr transform_of<constraint::bounded, none_type>::unconstrains upper_bound_unconstrain;
inline constexpr transform_of<constraint::bounded>::unconstrains lower_upper_bound_unconstrain;
inline constexpr transform_of<constraint::scaled>::unconstrains offset_multiplier_unconstrain;
inline constexpr transform_of<constraint::ordered>::unconstrains ordered_unconstrain;
inline constexpr transform_of<constraint::positive_ordered>::unconstrains positive_ordered_unconstrain;
inline constexpr transform_of<constraint::simplex>::unconstrains simplex_unconstrain;
inline constexpr transform_of<constraint::unit_vector>::unconstrains unit_vector_unconstrain;
inline constexpr transform_of<constraint::sum_to_zero>::unconstrains sum_to_zero_unconstrain;
inline constexpr transform_of<constraint::column_stochastic>::unconstrains stochastic_column_unconstrain;
inline constexpr transform_of<constraint::row_stochastic>::unconstrains stochastic_row_unconstrain;
inline constexpr transform_of<constraint::cholesky_factor_corr>::unconstrains cholesky_factor_corr_unconstrain;
inline constexpr transform_of<constraint::cholesky_factor_cov>::unconstrains cholesky_factor_cov_unconstrain;
inline constexpr transform_of<constraint::corr_matrix>::unconstrains corr_matrix_unconstrain;
inline constexpr transform_of<constraint::cov_matrix>::unconstrains cov_matrix_unconstrain;

}  // namespace stan_math_like::detail::lang
