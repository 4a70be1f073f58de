// A centring (centring.hpp) as passes on the device. The elements of one level of the hierarchy run side by side.
#pragma once

#include <vector>

#include "stan_math_like/opencl/pass_sums.hpp"
#include "stan_math_like/samplers/centring.hpp"

namespace stan_math_like::detail {

class resident_centring {
 public:
  /// Each level takes launches of its own.
  static constexpr std::size_t most_levels = 8;

  /// It has no levels if there would be more than that.
  resident_centring(const centring& map, std::size_t dimension);

  bool is_too_deep() const { return is_too_deep_; }
  bool empty() const { return levels_.empty(); }

  /// As `centring::to_model`, in place.
  void add_to_model(pass_list& list, const device_span& point) const;
  /// As `centring::pull_back`. It also adds the logarithm of the Jacobian to `density`.
  void add_pull_back(pass_list& list, const device_span& gradient, const device_span& density) const;

 private:
  /// Form 2 i is the location of element i, and form 2 i + 1 the logarithm of its scale.
  struct level {
    device_span coordinates, numbers;
    device_span form_starts, term_coordinates, term_slopes;
    /// What the way back needs of the way there, and then the adjoints of the forms.
    device_span kept, form_adjoints;
    /// The coordinates that the forms read, and the sums that give their adjoints.
    device_span parents;
    bin_sums of_parents;
  };

  static level level_of(const std::vector<centred_element>& elements, std::size_t dimension);

  std::vector<level> levels_;
  bool is_too_deep_ = false;
};

}  // namespace stan_math_like::detail
