// Lets a model take back its own draws, which a file has rounded: sums are off, values have met or crossed their
// bounds, neighbours tie, and a nearly singular matrix is no longer positive definite.
#pragma once

#include <cstdint>

namespace stan_math_like::detail {

/// What may be put down to rounding. Each level includes those before it.
enum class rounded : std::uint8_t {
  nothing,
  sums,      // Sums, lengths and symmetry that are a little off. A search for a mode would stick at the edges below.
  breaches,  // Values that are just outside their type. They move just inside.
  edges,     // Values on a bound, which stand for an infinite point. They move just inside too.
  draws,     // Zeros that are underflows, and a sum's error of up to 1e-4, as in the rows of a CSV file.
};

/// Sets the level on this thread, for values of so many significant digits.
class rounding_allowance {
 public:
  explicit rounding_allowance(rounded level, int digits = 8);
  ~rounding_allowance();
  rounding_allowance(const rounding_allowance&) = delete;
  rounding_allowance& operator=(const rounding_allowance&) = delete;

 private:
  rounded outer_level_;
  double outer_share_;
};

bool rounding_explains(rounded level);

/// How far a result may be off whose terms' sizes add up to `magnitude`. It is Stan's 1e-8 without an allowance.
double rounding_tolerance(double magnitude);

/// A step from `x` that survives a transform and its inverse. From 0, which no rounding gives, there is usually none.
double least_step_from(double x);

}  // namespace stan_math_like::detail
