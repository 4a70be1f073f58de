// For functions that no row can express: a hand-written kernel, and a result with a hand-written adjoint.
#pragma once

#include <string>
#include <utility>

#include "stan_math_like/opencl/user_kernel.hpp"
#include "stan_math_like/rev/adjoints.hpp"

namespace stan_math_like {

/// OpenCL C for one `__kernel`. Its first parameter is the result, a `__global double*`. Each further one is an `int`,
/// a `double`, or a `__global const double*` for a `matrix_cl` of any element type, in column-major order.
class kernel_cl {
 public:
  kernel_cl(std::string name, std::string source) : code_{std::move(name), std::move(source)} {}

  /// The same kernel over so many work-items, in groups of `group_size` unless that is 0.
  kernel_cl over(std::size_t items, std::size_t group_size = 0) const {
    kernel_cl sized = *this;
    sized.code_.items = items;
    sized.code_.group_size = group_size;
    return sized;
  }

  /// Runs, by default with one work-item for each element of the result, on the device whatever the section's side.
  /// Throws std::runtime_error if there is no device, or the kernel does not build.
  matrix_cl<double> operator()(int rows, int cols, const auto&... arguments) const {
    detail::array result = detail::array::uninitialized(rows, cols);
    std::vector<detail::array> held;
    const std::initializer_list<detail::kernel_argument> all = {pass(arguments, held)...};
    detail::run_user_kernel(code_, result->storage, all);
    return matrix_cl<double>(std::move(result));
  }

 private:
  static detail::kernel_argument pass(int x, auto& /*held*/) { return x; }
  static detail::kernel_argument pass(double x, auto& /*held*/) { return x; }
  template <typename T>
  static detail::kernel_argument pass(const matrix_cl<T>& x, std::vector<detail::array>& held) {
    return &held.emplace_back(x.eval().graph())->storage;
  }

  detail::user_kernel code_;
};

/// A new variable with the given value. The reverse sweep calls `adjoint(result)`, which adds to its operands'
/// adjoints.
matrix_cl<var> make_callback_var(const matrix_cl<double>& value, auto adjoint) {
  matrix_cl<var> result = value;
  reverse_pass_callback([result, adjoint = std::move(adjoint)]() mutable { adjoint(result); });
  return result;
}

var make_callback_var(double value, auto adjoint) {
  const var result = value;
  reverse_pass_callback([result, adjoint = std::move(adjoint)]() mutable { adjoint(result); });
  return result;
}

}  // namespace stan_math_like
