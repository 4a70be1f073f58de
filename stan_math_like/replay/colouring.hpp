// Finds a sparse symmetric matrix from its products with a few vectors (Powell and Toint, 1979).
//
// Each vector is the sum of the unit vectors of one colour. Columns share a colour if they share no row that is still
// unknown, and a row is known once its column is. The fullest columns go first, so a parameter that meets all others
// costs one product. Each entry is read from one product, with no subtraction.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/replay/sparse_hessian.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

class colouring {
 public:
  using index_list = std::vector<std::uint32_t>;

  /// `columns_of(i)` lists, in any order, all columns in which row i may be non-zero. Nothing if either limit is
  /// passed.
  static std::optional<colouring> of(std::size_t size, function_ref<index_list(std::uint32_t row)> columns_of,
                                     std::size_t most_entries, std::size_t most_colours);

  /// `times` may return false, and then so does this.
  bool recover(function_ref<bool(std::span<const double> vector, std::span<double> product)> times,
               sparse_hessian& into) const;

  /// Writes the trace of `weights` times the matrix as a sum of `left' matrix right`, one for each colour. `weights`
  /// are symmetric, and given on the pattern. Each element of `right` is zero, or else that of `scales`.
  void split_trace(std::span<const double> weights, std::span<const double> scales,
                   function_ref<void(std::span<const double> left, std::span<const double> right)> take) const;

 private:
  struct reading {
    std::uint32_t row, entry;
  };
  struct colour {
    index_list columns;
    std::vector<reading> readings;
  };

  void set_pattern(const std::vector<index_list>& neighbours);
  bool add_colours(std::vector<index_list>& neighbours, std::size_t most_colours);

  sparse_hessian pattern_;
  std::vector<colour> colours_;
};

}  // namespace stan_math_like::detail
