// One path through a solver's function, with its derivatives, as scalar operations; and the kernels made from them.
//
// Its *operands* are the two scalars, the state, the call's inputs, and for an adjoint one weight for each result.
#pragma once

#include "stan_math_like/solvers/function_form.hpp"
#include "stan_math_like/solvers/kernel.hpp"

namespace stan_math_like::detail::lang {

/// An entry that is not always zero. The state's columns come before those of the inputs.
struct jacobian_entry {
  std::uint32_t row, column;
};

/// What follows the function's values: nothing, the Jacobian's entries, or the weights times the Jacobian.
enum class outputs : std::uint8_t { values, jacobian, product };

class recorded_path {
 public:
  static constexpr std::size_t first_state = 2;

  /// Runs the function on traced variables, where `point` has the operands. Throws `cannot_record`, or what it throws.
  recorded_path(const function_form& form, const function_binder& binder, std::span<const double> point);

  static std::size_t operand_count(const function_form& form) {
    return first_state + form.size + form.inputs() + (form.wanted == derivatives::adjoint ? form.results : 0);
  }
  std::size_t output_count(outputs which) const { return outputs_[static_cast<int>(which)].size(); }
  std::size_t node_count() const { return graph_.size(); }
  std::size_t operation_count(outputs which) const { return needed_for(which).size(); }

  /// Adds the path's work and requirements to another graph, and gives the outputs there.
  std::vector<scalar_id> write(scalar_graph& into, outputs which, std::span<const scalar_id> operands) const;

  /// Its cells are the operands, and then the outputs.
  const kernel& kernel_for(outputs which) const;
  /// A whole step of one of the two explicit methods. `make` runs once, and may give null.
  const kernel* step(int method, function_ref<std::unique_ptr<kernel>()> make) const { return made(3 + method, make); }
  /// The same for a whole integration to one time, in one of three ways.
  const std::shared_ptr<const loop_code>& loop(int way, function_ref<std::shared_ptr<const loop_code>()> make) const {
    const std::lock_guard lock(making_);
    return loops_[way] ? loops_[way] : loops_[way] = make();
  }
  bool has_step() const { return kernels_[3].code != nullptr || kernels_[4].code != nullptr; }

  std::vector<jacobian_entry> pattern;

 private:
  struct lazy_kernel {
    std::atomic<bool> is_made = false;
    std::unique_ptr<kernel> code;
  };

  void take(recording& run, const tensor& result);
  std::vector<scalar_id> needed_for(outputs which) const;
  const kernel* made(int which, function_ref<std::unique_ptr<kernel>()> make) const;

  const function_form& form_;
  scalar_graph graph_;
  std::array<std::vector<scalar_id>, 3> outputs_;
  mutable std::mutex making_;
  mutable std::array<lazy_kernel, 5> kernels_;
  mutable std::array<std::shared_ptr<const loop_code>, 3> loops_;
};

}  // namespace stan_math_like::detail::lang
