// Numbers that lie in another's memory, in any order and as any of NumPy's usual types.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace stan_math_like::detail {

struct lent_array {
  /// NumPy's code without its byte order, as in "f8".
  std::string_view type;
  /// It need not be aligned.
  const void* first;
  std::vector<std::size_t> dims;
  /// In bytes.
  std::vector<std::ptrdiff_t> strides;
  std::shared_ptr<const void> owner = {};
};

/// The code as text that lasts; empty if elements of that type cannot be read.
std::string_view known_element_type(std::string_view code);

/// The strides of an array without gaps, whose elements take `size` each.
std::vector<std::ptrdiff_t> packed_strides(std::span<const std::size_t> dims, std::size_t size,
                                           bool first_runs_fastest);

/// Writes the elements as doubles, `strides` elements apart.
void copy_elements(const lent_array& from, std::span<const std::ptrdiff_t> strides, double* into);

}  // namespace stan_math_like::detail
