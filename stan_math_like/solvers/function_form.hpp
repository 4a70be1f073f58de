// All about a solver's call but its real numbers. Calls of one form share their recordings.
//
// The reals among the arguments are the call's *inputs*, but for frozen data, which belongs to the form as ints do.
// Each distinct variable among the inputs is a *column*, by which the solver differentiates.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "stan_math_like/solvers/user_call.hpp"

namespace stan_math_like::detail::lang {

class recorded_path;

enum class derivatives : std::uint8_t {
  if_columns,  // The Jacobian by the state and the columns, unless there are no columns.
  always,
  adjoint  // The Jacobian by the state, and products of a vector with the whole one.
};

/// How a solver uses a function.
struct function_use {
  const shape& state;
  std::size_t results;
  derivatives wanted;
  /// The last inputs. They may be columns, but the function does not see them.
  std::span<const arg> unseen = {};
};

class function_form {
 public:
  static constexpr int no_column = -1;

  function_form(const function_use& use, std::span<const arg> leaves, std::span<const int> columns_of_inputs);
  ~function_form();

  std::size_t inputs() const { return column_of.size(); }
  std::size_t columns() const { return first_input_of.size(); }
  bool has_jacobian() const { return wanted != derivatives::if_columns || columns() > 0; }

  bound_function bind(const function_binder& binder, function_ref<var(std::size_t input)> value_of) const;

  /// The paths through the function that have been recorded. They never change.
  std::span<const std::unique_ptr<recorded_path>> paths() const { return {paths_.data(), path_count_.load()}; }
  bool may_record() const { return tries_left_.load(std::memory_order_relaxed) > 0; }
  /// Drops the path if another thread has added one since there were `known`, which may be the same.
  void add_path(std::unique_ptr<recorded_path> path, std::size_t known);
  void count_failed_try() { --tries_left_; }
  void stop_recording() { tries_left_ = 0; }

  const shape state;
  const std::size_t size, results;
  const derivatives wanted;
  const bool wants_machine_code;
  const std::vector<int> column_of;         // By input.
  std::vector<std::size_t> first_input_of;  // By column.
  /// Those of the function's own arguments, which come first.
  std::size_t seen_columns = 0;

 private:
  friend struct function_recordings::table;

  struct leaf_form {
    bool is_fixed, is_scalar;
    shape type;
  };

  std::vector<leaf_form> leaves_;
  std::mutex adding_;
  std::array<std::unique_ptr<recorded_path>, 256> paths_;
  std::atomic<std::size_t> path_count_ = 0;
  std::atomic<int> tries_left_ = 0;
  // Of a form in a table.
  function_recordings::table* table_ = nullptr;
  std::vector<std::uint64_t> key_;
  function_form* next_ = nullptr;
};

/// One call, taken apart. It forces the arguments and runs the pending checks, since neither may happen in an inner
/// scope.
class call_inputs {
 public:
  call_inputs(const user_call& call, const function_use& use);

  tape_id id_of_column(std::size_t column) const { return ids[form->first_input_of[column]]; }

  /// It lasts as long as the function's recordings, or else as this pointer.
  std::shared_ptr<function_form> form;
  pooled_vector<double> values;  // As `var::carried`.
  pooled_vector<tape_id> ids;
};

}  // namespace stan_math_like::detail::lang
