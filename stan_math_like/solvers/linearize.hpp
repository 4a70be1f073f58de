// The value and first derivatives of a user's function at a point, for the solvers.
#pragma once

#include <cstddef>
#include <vector>

#include "stan_math_like/solvers/solvers.hpp"

namespace stan_math_like::detail::lang {

/// For a function from `size` values to as many. Matrices are column-major, with one row for each output.
class linearization {
 public:
  /// The function receives tensors of type `type`, and `name` is the solver's.
  linearization(const char* name, const shape& type, const dependencies& inputs);

  void find_value(function_ref<tensor(const tensor&)> f, const double* point);
  void find_derivatives(function_ref<tensor(const tensor&)> f, const double* point);

  const std::size_t size;
  pooled_vector<double> value;
  pooled_vector<double> by_point;
  pooled_vector<double> by_inputs;

 private:
  tensor checked_call(function_ref<tensor(const tensor&)> f, const tensor& point);

  const char* name_;
  shape type_;
  const dependencies& inputs_;
};

}  // namespace stan_math_like::detail::lang
