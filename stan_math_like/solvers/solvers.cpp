// What the solvers share, and the functions of solvers.hpp that need no numerical library.
#include "stan_math_like/solvers/solvers.hpp"

#include <algorithm>

#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/solvers/linearize.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/emitted.hpp"
#include "stan_math_like/values/indexing.hpp"

namespace stan_math_like::detail::lang {

void dependencies::add(arg value) {
  const reader from(value);
  if (!from.has_variables()) return;
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (from.id(i) != 0) ids.push_back(from.id(i));
  }
}

void dependencies::finish() {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  settle_checks();
}

linearization::linearization(const char* name, const shape& type, const dependencies& inputs)
    : size(type.size()),
      value(size),
      by_point(size * size),
      by_inputs(size * inputs.ids.size()),
      name_(name),
      type_(type),
      inputs_(inputs) {}

tensor linearization::checked_call(function_ref<tensor(const tensor&)> f, const tensor& point) {
  const int caller = this_thread.location;
  tensor result = back_at(caller, f(point));
  if (result.length() != size)
    fail(name_, "the function returned ", result.length(), " values, but must return ", size);
  std::copy_n(result.values(), size, value.begin());
  settle_checks();
  return result;
}

void linearization::find_value(function_ref<tensor(const tensor&)> f, const double* point) {
  const tape_scope inner;
  checked_call(f, {type_, array::copy_of(point, size, 1)});
}

void linearization::find_derivatives(function_ref<tensor(const tensor&)> f, const double* point) {
  const tape_scope inner;
  const tensor variables(type_, make_variables(array::copy_of(point, size, 1)));
  const tensor result = checked_call(f, variables);
  const reader outputs(result);
  for (std::size_t i = 0; i < size; ++i) {
    if (i > 0) set_zero_all_adjoints_nested();
    if (outputs.id(i) != 0) sweep(outputs.id(i));
    double* const adjoint = adjoints();
    for (std::size_t k = 0; k < size; ++k) by_point[i + k * size] = adjoint[variables.elements()->first_id + k];
    for (std::size_t k = 0; k < inputs_.ids.size(); ++k)
      by_inputs[i + k * size] = std::exchange(adjoint[inputs_.ids[k]], 0);
  }
}

ode_method numbered_method(int number) {
  if (number == 1 || number == 2) return number == 1 ? ode_method::adams : ode_method::bdf;
  fail("ode_adjoint_tol_ctl", "solver_forward is ", number, ", but must be 1 for Adams or 2 for BDF");
}

double least_tolerance(const tensor& tolerances, const tensor& state) {
  check_same_sizes("ode_adjoint_tol_ctl", tolerances, state);
  return tolerances.length() == 0 ? 1
                                  : *std::min_element(tolerances.values(), tolerances.values() + tolerances.length());
}

}  // namespace stan_math_like::detail::lang
