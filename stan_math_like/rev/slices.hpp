// Runs the slices of `reduce_sum` and the jobs of `map_rect` on the free cores and on the ranks, each with its own
// tape.
//
// A helper thread sets aside on its tape the numbers of all the caller's variables, so a slice reads the caller's
// stored arrays in place. It sweeps its own part of the tape at once, and hands back only partial derivatives. Those
// are combined in the order of the slices, so no result depends on which thread ran which.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::detail {

struct sliced_work {
  /// The variables that every slice may use, and then those of each slice in turn. A 0 is ignored.
  pooled_vector<tape_id> inputs{};
  /// Where each slice's inputs start, and where the last one's end.
  pooled_vector<std::size_t> starts{};
  /// Appends the results of a slice. Every array that it shares with the caller must be stored.
  std::function<void(std::size_t slice, pooled_vector<var>& results)> run{};
  /// Gets each text that the slices gave to `hold_print`, in their order.
  std::function<void(const std::string&)> print{};
  /// Whether `run` owns all that it reads, and so may be called again in the reverse sweep.
  bool may_run_again = false;
  /// Whether `run` might use a variable that is not among the inputs. That is then a std::logic_error.
  bool is_untrusted = false;

  std::size_t count() const { return starts.size() - 1; }
  /// Forces `x`, and notes its variables from position `first` up to `end`.
  void add_inputs(const array& x, std::size_t first, std::size_t end);
  /// Call it after the shared inputs, and after those of each slice.
  void end_inputs() { starts.push_back(inputs.size()); }
};

/// How many slices to cut `items` into, given the inputs that all share. Neither threads nor ranks have a say.
std::size_t slice_count(std::size_t items, std::size_t grain_size, std::size_t shared_inputs, bool items_are_costly);

// If slices fail, these throw the error of the first of them.

/// The sum of the slices' one result each.
var sum_slices(const sliced_work& work);
/// The slices' results, one after another.
pooled_vector<var> join_slices(sliced_work work);

/// Whether a call should run in place, since it lies within a slice or a lifted loop.
bool slices_run_in_place();

/// Within a slice, keeps `text` for the caller to print, and returns true.
bool hold_print(const std::string& text);

}  // namespace stan_math_like::detail
