// A program's own functions, called from outside it on plain numbers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stan_math_like/data/data.hpp"
#include "stan_math_like/support/rng.hpp"
#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::runner {

/// The last index runs fastest.
struct plain_array {
  std::vector<std::size_t> dims;
  std::vector<double> values;
};

/// The functions of `form_of_functions`, in the order in which `function_calls` numbers them.
std::vector<const compiler::function*> callable_functions(const compiler::program& form);

class function_calls {
 public:
  /// `form` comes from `form_of_functions`.
  explicit function_calls(std::shared_ptr<const compiler::program> form);
  ~function_calls();

  /// Takes each argument by its name, and gives the result, or each part of a tuple. As in data, the parts of an
  /// argument are named `t.1`, `t.2`, and have the dimensions of an array of tuples first. One call runs at a time.
  std::vector<plain_array> call(std::size_t function, data_source arguments, rng& random);

 private:
  class caller;
  std::unique_ptr<caller> caller_;
};

}  // namespace stan_math_like::detail::runner
