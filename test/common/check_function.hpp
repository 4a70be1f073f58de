// The one check that every row of the table of primitives goes through.
//
// It is untyped, so a row costs a line of a table and no template. The scalar route is held to values that come from
// outside the library; the host and the device are then held to the scalar route. Start at `check_function`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/rev/var.hpp"

namespace stan_math_like::testing {

using point = std::vector<double>;

struct known_value {
  point at;
  double value;
  /// One for each argument, or none if they are not known.
  std::vector<double> slopes = {};
  /// A further absolute error that the slopes may have.
  double noise = 0;
};

/// An error may be `relative` times the size of the expected number, plus `absolute`.
struct tolerance {
  double relative;
  double absolute = 0;
};

struct function_facts {
  const detail::primitive* row;
  /// A letter for each argument: `r` for a real, `i` for an integer.
  std::string kinds;
  /// The first is an ordinary point, from which those with NaN or an infinity are made.
  std::vector<known_value> known;
  tolerance for_value{1e-13};
  tolerance for_slopes{1e-11};
  /// A NaN argument may give a number.
  bool absorbs_nan = false;
  /// The typed call on scalars, which for an `inlined` row is a route of its own. May be null.
  var (*typed_call)(const var* arguments) = nullptr;
};

/// Whether STANFUSE_TEST_FULL=1 asks for every mix of arguments, and every row on the device.
bool testing_fully();

/// The row on scalar variables.
known_value evaluate_row(const detail::primitive& row, const point& at, detail::kept_terms kept = detail::all_terms);

bool is_close(double actual, double expected, tolerance allowed);

/// Scalars against the known values; then arrays on the host, at many sizes, in mixes of data and variables, scalars
/// and arrays, and with NaN and infinities in each argument.
void check_function(const function_facts& facts);
/// Arrays of variables on the device. Each size may cost two kernel compilations.
void check_function_on_device(const function_facts& facts, std::span<const std::size_t> more_sizes = {});

}  // namespace stan_math_like::testing
