// The value and first derivatives of a user's function at the points that a solver asks for.
//
// A recorded path answers where one holds. Elsewhere the tape does, and so words every error; if it finds none, the new
// path is recorded, and used if it agrees with the tape. The tape also answers where a path gives NaN.
#pragma once

#include <optional>

#include "stan_math_like/solvers/recorded_path.hpp"

namespace stan_math_like::detail::lang {

/// It may hold a tape scope, so it must end before the solver puts its results on the outer tape.
class linearization {
 public:
  struct point {
    const double* state;
    std::size_t stride = 1;
    double first = 0, second = 0;
    const double* weights = nullptr;  // For `outputs::product`.
  };

  /// `name` is the solver's.
  linearization(const char* name, function_form& form, const double* inputs, function_ref<function_binder()> keep)
      : form(form), inputs(inputs), name_(name), keep_(keep) {}

  void find(outputs which, const point& at);
  void find_on_tape(outputs which, const point& at);

  function_form& form;
  const double* const inputs;

  // These hold until the next call.
  const double* value = nullptr;
  /// One for each entry of `pattern`; or for a product, one for each state and each of the seen columns.
  const double* partials = nullptr;
  std::span<const jacobian_entry> pattern;
  /// The last that held, or null.
  const recorded_path* path = nullptr;

 private:
  struct loaded_kernel {
    const recorded_path* of = nullptr;
    std::optional<kernel::registers> registers;
  };
  struct taped_state {
    tape_scope scope;
    function_binder binder;
    bound_function function;
    tape_id first_column;
    pooled_vector<double> numbers;
    pooled_vector<jacobian_entry> pattern;
  };

  bool try_path(const recorded_path& candidate, outputs which, const point& at);
  const double* run(const recorded_path& candidate, outputs which, const point& at);
  void put(const point& at, double* operands) const;
  bool record(const point& at, std::size_t known);
  taped_state& taped();

  const char* name_;
  function_ref<function_binder()> keep_;
  std::size_t place_of_path_ = 0, searches_to_skip_ = 0;
  std::array<loaded_kernel, 3> loaded_;
  std::optional<taped_state> taped_;
};

}  // namespace stan_math_like::detail::lang
