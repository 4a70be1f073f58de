// The part of a kernel that both shapes share: its arguments, and the element-wise work on one vector of rows.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "stan_math_like/opencl/kernel_source.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail {

/// A shape writes the loop over rows, in which `i` is the first row in hand, `rows` has each lane's row (never past the
/// end) and `live` says which lanes are real.
class kernel_writer {
 public:
  kernel_writer(const plan& whole, const stage& sweep, kernel_shape shape);
  virtual ~kernel_writer() = default;

  kernel_text write();

 protected:
  /// Writes the loop, calling `write_rows` for its body, and then writes the totals.
  virtual void write_sweep() = 0;
  /// Reads an array at the positions that a `whole` expression gives.
  virtual std::string gathered(int array, const std::string& positions) = 0;
  /// The same for neighbouring elements, from a pointer into the array.
  virtual std::string loaded(int array, const std::string& from) const;
  virtual void write_dot(const instruction& dot, const std::string& name) = 0;
  virtual void write_sink(int node) = 0;

  void write_rows();

  /// Adds a line, and indents by its braces.
  void line(const auto&... parts) { add_line(concat(parts...)); }
  /// The name of an int that is an argument of the kernel.
  std::string size_argument(std::int64_t value);
  const std::string& name_of(int node) const { return names_.at(node); }
  /// Where a load or a store is for the rows `row`.
  std::string position_of(const instruction& access, const std::string& row);
  /// The start of a product's matrix for the row `row`, and the distance between its columns.
  std::pair<std::string, std::string> matrix_at(const instruction& product, const std::string& row);
  /// `value` combined into the running `total` of a reduction.
  static std::string combined(op sink, const std::string& total, const std::string& value);
  /// The same for two of `total_type`.
  std::string merged(op sink, const std::string& total, const std::string& other) const;
  /// Declares `name` as the sum of `term` over a product's columns `k`. `loop` writes a loop around a statement.
  void write_sum_of_columns(const std::string& name, const std::string& type, const std::string& term,
                            const std::function<void(const std::string&)>& loop);

  bool in_floats() const { return sweep_.precision != row_precision::doubles; }
  const char* number_type() const { return in_floats() ? "float" : "double"; }
  /// Of a sum while it grows, and of a double in global memory.
  const char* total_type() const { return in_floats() ? "float2" : "double"; }
  const char* memory_type() const { return in_floats() ? "ulong" : "double"; }
  /// Whether the kernel reads the array as bits, which it must narrow.
  bool holds_bits(int array) const;
  /// Elements of an array as a `real`; and a `real`, or a total, as memory holds it.
  std::string from_memory(int array, const std::string& elements) const;
  std::string to_memory(const std::string& value) const { return in_floats() ? concat("widened(", value, ')') : value; }
  std::string total_to_memory(const std::string& total) const;
  std::string as_total(const std::string& value) const;
  /// Statements on a scatter's bins in global memory, which hold totals until `close_bin` makes them doubles.
  std::string add_to_bin(const std::string& bin, const std::string& total) const;
  static std::string close_bin(const std::string& bin) { return concat(bin, " = widened_pair(as_float2(", bin, "));"); }

  std::string literal(double value) const;
  /// This work-group among those of its point, and their count.
  std::string group_number() const { return shape_.batched ? "(get_group_id(0) / points)" : "get_group_id(0)"; }
  std::string group_count() const { return shape_.batched ? "(get_num_groups(0) / points)" : "get_num_groups(0)"; }

  const plan& whole_;
  const graph& code_;
  const stage& sweep_;
  kernel_shape shape_;
  kernel_text text_;

 private:
  using name_map = std::map<int, std::string>;

  std::string whole_argument(std::size_t place);
  void add_line(const std::string& text);
  void declare_scalars();
  std::string declare_arrays();
  std::string entry_to_point() const;
  const char* type_name(const instruction& array) const;
  std::string new_name() { return concat('v', values_++); }
  void write_value(const graph& code, int node, name_map& names);
  std::string guarded(int node, const std::vector<std::string>& x, const std::string& plain);
  std::string write_loop(const instruction& loop, const name_map& names);

  name_map names_;
  std::set<int> may_be_lost_;  // In singles, the nodes that a guard's NaN can reach.
  std::string declarations_;
  std::string body_;
  int indent_ = 1;
  int values_ = 0;
};

/// The work-items that share columns in the GPU's shape. Its groups hold whole teams.
inline constexpr std::size_t gpu_team = 32;

kernel_text write_cpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape);
kernel_text write_gpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape);

/// The array of data that gives a scatter's positions, or null if they are computed in each run.
const buffer* fixed_positions(const graph& code, const instruction& scatter);

}  // namespace stan_math_like::detail
