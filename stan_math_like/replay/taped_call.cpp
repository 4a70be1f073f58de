#include "stan_math_like/replay/taped_call.hpp"

#include <algorithm>
#include <optional>

#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/rev/extension.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"

namespace stan_math_like::detail {
namespace {

struct array_in_cells {
  std::size_t which, rows, cols;
  std::uint32_t cell;
};

class taped_step final : public replay_step {
 public:
  taped_step(recording& into, std::span<const array> arguments, taped_routine routine)
      : routine_(std::move(routine)),
        arguments_(arguments.begin(), arguments.end()),
        wants_gradient_(into.options.wants_gradient) {
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      const array& x = arguments[k];
      if (is_traced(x)) inputs_.push_back({k, x.rows(), x.cols(), into.cells_with(recorded_elements(*x.get()))});
    }
  }

  /// The first run, which shows the results' sizes.
  const std::vector<array_in_cells>& measure(recording& into) {
    const scoped_value<recording*> outside(this_thread.recorder, nullptr);
    const checks_set_aside traced_checks;
    try {
      call(into.cells().values);
      for (const array& result : results_) {
        refuse_if_long(result);
        outputs_.push_back({outputs_.size(), result.rows(), result.cols(), into.new_cells(result.size())});
        std::copy_n(values(result), result.size(), into.cells().values + outputs_.back().cell);
      }
    } catch (...) {
      finish();
      throw;
    }
    finish();
    return outputs_;
  }

  static void refuse_if_long(const array& x) {
    // Such a matrix may stay on a device between the tape's routines, and copies of it would show.
    if (x.size() >= least_resident_size && std::min(x.rows(), x.cols()) > few_columns)
      throw cannot_record{"its time goes to routines on large matrices"};
  }

  bool forward(cell_memory cells) override {
    if (!call(cells.values)) return false;
    for (const array_in_cells& next : outputs_)
      std::copy_n(values(results_[next.which]), next.rows * next.cols, cells.values + next.cell);
    return true;
  }

  void reverse(cell_memory cells) override {
    for (const array_in_cells& next : outputs_) add_adjoints(results_[next.which], cells.adjoints + next.cell);
    sweep(0);
    for (const array_in_cells& next : inputs_) {
      const double* const adjoint = adjoints_of(arguments_[next.which]);
      for (std::size_t i = 0; i < next.rows * next.cols; ++i) cells.adjoints[next.cell + i] += adjoint[i];
    }
    finish();
  }

  std::size_t cost() const override { return 20000; }

  void finish() noexcept override {
    results_.clear();
    if (tape_) discard_checks_from(checks_before_);
    tape_.reset();
  }

 private:
  bool call(const double* cells) {
    const scoped_value as_recorded(this_thread.lifting_failed, is_unlifted_);
    checks_before_ = checks_deferred();
    tape_.emplace();
    for (const array_in_cells& next : inputs_) {
      array x = array::copy_of(cells + next.cell, next.rows, next.cols);
      arguments_[next.which] = wants_gradient_ ? make_variables(std::move(x)) : std::move(x);
    }
    if (!routine_(arguments_, results_)) return false;
    read_back(results_);
    return true;
  }

  taped_routine routine_;
  std::vector<array> arguments_;
  bool wants_gradient_;
  bool is_unlifted_ = this_thread.lifting_failed;
  std::vector<array_in_cells> inputs_, outputs_;
  // From `forward` until `finish`.
  std::optional<tape_scope> tape_;
  std::size_t checks_before_ = 0;
  pooled_vector<array> results_;
};

}  // namespace

std::vector<array> record_taped_call(std::span<const array> arguments, taped_routine routine) {
  recording& into = recording::current();
  if (into.has_tangents())
    throw cannot_record{"it calls a solver, or another function with no exact second derivative"};
  for (const array& x : arguments) {
    if (is_traced(x)) taped_step::refuse_if_long(x);
  }
  store(arguments);
  auto step = std::make_unique<taped_step>(into, arguments, std::move(routine));
  taped_step& added = *step;
  into.add_step(std::move(step));
  std::vector<array> results;
  for (const array_in_cells& next : added.measure(into))
    results.push_back(traced_array(into.variables_in(next.cell, next.rows * next.cols), next.rows, next.cols));
  return results;
}

}  // namespace stan_math_like::detail
