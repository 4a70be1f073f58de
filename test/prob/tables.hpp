// What is known about every function and distribution, from outside the library.
//
// A table gives a naive definition and some points. Values come from running it in 50 digits, and slopes from central
// differences in the same precision.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "stan_math_like/support/rng.hpp"
#include "test/common/check_function.hpp"
#include "test/prob/wide.hpp"

namespace stan_math_like::testing {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// An argument of a definition.
using W = const wide&;

class definition {
 public:
  using untyped = std::function<wide(std::span<const wide>)>;

  definition() = default;
  explicit definition(untyped f) : run_(std::move(f)) {}
  template <typename... Wide>
  definition(wide (*f)(Wide...)) : run_(spread(f, std::index_sequence_for<Wide...>{})) {}

  explicit operator bool() const { return static_cast<bool>(run_); }
  wide operator()(const point& at) const;
  wide slope(const point& at, std::size_t argument) const;

 private:
  template <std::size_t... I>
  static untyped spread(auto f, std::index_sequence<I...> /*arguments*/) {
    return [f](std::span<const wide> x) { return f(x[I]...); };
  }

  untyped run_;
};

struct function_row {
  const detail::primitive* untyped;
  var (*typed)(const var* arguments);
};

struct function_entry {
  function_row row;
  std::string kinds;
  definition value;
  std::vector<point> points;
  /// Edges, where the definition has no value or no slope.
  std::vector<known_value> edges = {};
  tolerance for_value{1e-13};
  tolerance for_slopes{1e-11};
  bool absorbs_nan = false;
};

/// The rows of a family; null where it lacks one.
struct family_rows {
  std::string_view name;
  const detail::primitive* density;
  const detail::primitive* cdf = nullptr;
  const detail::primitive* lcdf = nullptr;
  const detail::primitive* lccdf = nullptr;
  double (*draw)(rng&, std::span<const double>) = nullptr;
  const detail::primitive* fused_draw = nullptr;
};

struct family_entry {
  family_rows rows;
  std::string kinds;
  definition density;
  definition cdf;
  /// Needed only if some point lies so far up that 1 - cdf has too few digits.
  definition ccdf;
  std::vector<point> points;
  /// Of the log density.
  std::vector<known_value> edges = {};
  /// Variates at which, with the first point's parameters, the cdf is 0 and 1; NaN if none is allowed.
  std::pair<double, double> ends{-inf, inf};
};

const std::vector<function_entry>& function_table();
const std::vector<family_entry>& family_table();

function_facts facts_of(const function_entry& entry);
std::vector<function_facts> facts_of(const family_entry& entry);

/// The root of `f`, by the secant method from a guess that has some digits right.
wide root_near(const std::function<wide(W)>& f, double guess);
wide normal_cdf_of(W z);

}  // namespace stan_math_like::testing
