// The part of a kernel that all shapes share: its arguments, and the element-wise work on one vector of rows.
#pragma once

#include <map>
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
  virtual std::string gathered(const std::string& array, const std::string& positions) = 0;
  virtual std::string loaded(const std::string& from) = 0;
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
  const char* real_name() const { return shape_.single ? "float" : "double"; }
  const char* type_name(const instruction& array) const;
  std::string new_name() { return concat('v', values_++); }
  void write_value(const graph& code, int node, name_map& names);
  std::string write_loop(const instruction& loop, const name_map& names);

  name_map names_;
  std::string declarations_;
  std::string body_;
  int indent_ = 1;
  int values_ = 0;
};

/// The work-items that share columns in the GPU's shape. Its groups hold whole teams.
inline constexpr std::size_t gpu_team = 32;

kernel_text write_cpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape);
kernel_text write_gpu_kernel(const plan& whole, const stage& sweep, kernel_shape shape);
kernel_text write_single_kernel(const plan& whole, const stage& sweep, std::size_t most_items);

/// The array of data that gives a scatter's positions, or null if they are computed in each run.
const buffer* fixed_positions(const graph& code, const instruction& scatter);

}  // namespace stan_math_like::detail
