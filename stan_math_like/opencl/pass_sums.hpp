// Sums on the device, as passes. Each has a fixed order, and no work-item adds up more than a few dozen values.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stan_math_like/opencl/pass_list.hpp"

namespace stan_math_like::detail {

/// Combines `rows` rows, `stride` apart, of which `first_row` is the first. `how` is a reduction.
void combine_rows(pass_list& list, const device_span& first_row, std::size_t rows, std::size_t stride, op how,
                  const device_span& into);

/// Adds a pass whose text adds to `sum[k]`, for each element k of `into`. Those are at most `pass_list::most_sums`.
void add_with_sums(pass_list& list, device_pass terms, const device_span& into);

/// Adds values up by bins that are known beforehand.
class bin_sums {
 public:
  /// Term k belongs to `bin_of[k]`. It is element k of an array; or, given these, `weights[k]` times element
  /// `sources[k]`.
  bin_sums(std::span<const std::int32_t> bin_of, std::size_t bins, std::span<const std::int32_t> sources = {},
           std::span<const double> weights = {});

  /// Adds all passes but the last. That one leaves the sum of bin `i` in `total`, for the caller to use.
  device_pass last_pass(pass_list& list, device_span array) const;

 private:
  device_span order_, weights_;
  /// For each pass, where the terms of each of its sums start, and where the last one's end.
  std::vector<device_span> starts_;
};

}  // namespace stan_math_like::detail
