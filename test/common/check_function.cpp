// Runs a row by each route, and compares the outcomes.
#include "test/common/check_function.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <stdexcept>

#include "stan_math_like/rev/operations.hpp"
#include "stan_math_like/rev/stored.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::testing {
namespace {

using detail::array;

/// Holds all the points of any row, and is a multiple of no vector width. One size means few kernels to compile.
constexpr std::size_t usual_size = 37;

std::vector<known_value> repeated(std::span<const known_value> pool, std::size_t size) {
  std::vector<known_value> elements;
  elements.reserve(size);
  for (std::size_t n = 0; n < size; ++n) elements.push_back(pool[n % pool.size()]);
  return elements;
}

/// Bit i of each says what argument i is.
struct argument_mix {
  unsigned arrays;
  unsigned variables;

  bool is_array(std::size_t i) const { return (arrays >> i & 1) != 0; }
  bool is_variable(std::size_t i) const { return (variables >> i & 1) != 0; }
};

argument_mix all_variable_arrays(const function_facts& facts) {
  unsigned reals = 0;
  for (std::size_t i = 0; i < facts.kinds.size(); ++i) reals |= (facts.kinds[i] == 'r' ? 1U : 0U) << i;
  return {(1U << facts.kinds.size()) - 1, reals};
}

/// A sample of `count` mixes, seeded by the row's name; or all of them, if there are no more than that.
std::vector<argument_mix> some_mixes(const function_facts& facts, std::size_t count) {
  const argument_mix all = all_variable_arrays(facts);
  std::vector<argument_mix> mixes;
  for (unsigned arrays = 1; arrays <= all.arrays; ++arrays) {
    for (unsigned variables = 0; variables <= all.variables; ++variables) {
      if ((variables & ~all.variables) == 0) mixes.push_back({arrays, variables});
    }
  }
  std::uint64_t seed = 0;
  for (const char letter : facts.row->name) seed = seed * 131 + static_cast<unsigned char>(letter);
  std::shuffle(mixes.begin(), mixes.end(), rng(seed));
  mixes.resize(std::min(count, mixes.size()));
  return mixes;
}

std::string describe_call(const function_facts& facts, const point& at) {
  return std::string(facts.row->name) + " at " + ::testing::PrintToString(at);
}

void expect_outcome(const function_facts& facts, const known_value& actual, const known_value& expected,
                    unsigned variables) {
  EXPECT_TRUE(is_close(actual.value, expected.value, facts.for_value))
      << describe_call(facts, expected.at) << " is " << actual.value << ", not " << expected.value;
  for (std::size_t i = 0; i < expected.slopes.size(); ++i) {
    if ((variables >> i & 1) == 0) continue;
    EXPECT_TRUE(is_close(actual.slopes[i], expected.slopes[i],
                         {facts.for_slopes.relative, facts.for_slopes.absolute + expected.noise}))
        << describe_call(facts, expected.at) << " has slope " << i << " of " << actual.slopes[i] << ", not "
        << expected.slopes[i];
  }
}

known_value evaluate_call(const point& at, auto call) {
  const tape_scope tape;
  const std::vector<var> arguments(at.begin(), at.end());
  const var result = call(arguments.data());
  if (result.id() != 0) result.grad();
  known_value outcome{at, result.val()};
  for (const var argument : arguments) outcome.slopes.push_back(argument.adj());
  return outcome;
}

std::optional<known_value> evaluate_if_allowed(const function_facts& facts, const point& at) {
  try {
    return evaluate_row(*facts.row, at);
  } catch (const std::domain_error&) {
    return std::nullopt;
  }
}

std::vector<array> operands_for(const function_facts& facts, std::span<const known_value> elements, argument_mix mix) {
  std::vector<array> operands;
  for (std::size_t i = 0; i < facts.kinds.size(); ++i) {
    point column;
    for (const known_value& each : elements) column.push_back(each.at[i]);
    if (mix.is_array(i)) {
      const array values = array::copy_of(column.data(), column.size(), 1);
      operands.push_back(mix.is_variable(i) ? detail::make_variables(values) : detail::freeze(values));
    } else {
      operands.push_back(mix.is_variable(i) ? detail::to_array(var(column[0])) : array::number(column[0]));
    }
  }
  return operands;
}

/// Holds each element's value and slopes to `elements`, and a scalar's slope to their sum.
void check_elements(const function_facts& facts, std::span<const known_value> elements, argument_mix mix) {
  SCOPED_TRACE(::testing::Message() << elements.size() << " elements, arrays " << mix.arrays << ", variables "
                                    << mix.variables);
  const tape_scope tape;
  const std::vector<array> operands = operands_for(facts, elements, mix);
  const var total = detail::evaluate(detail::sum_all(detail::map(*facts.row, operands)));
  if (total.id() != 0) total.grad();
  const array each = detail::map(*facts.row, operands);
  ASSERT_EQ(each.size(), elements.size());

  for (std::size_t n = 0; n < elements.size(); ++n) {
    known_value actual{{}, detail::values(each)[n], point(operands.size())};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (mix.is_array(i) && mix.is_variable(i)) actual.slopes[i] = detail::adjoints_of(operands[i])[n];
    }
    expect_outcome(facts, actual, elements[n], mix.arrays & mix.variables);
  }

  const auto expect_sum = [&](double actual, tolerance allowed, auto part) {
    double sum = 0;
    double size = 0;
    for (const known_value& element : elements) {
      sum += part(element);
      size += allowed.relative * std::fabs(part(element)) + allowed.absolute + element.noise;
    }
    EXPECT_TRUE(is_close(actual, sum, {0, size})) << facts.row->name << " sums to " << actual << ", not " << sum;
  };
  expect_sum(total.val(), facts.for_value, [](const known_value& element) { return element.value; });
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (mix.is_array(i) || !mix.is_variable(i)) continue;
    expect_sum(detail::adjoints()[operands[i]->first_id], facts.for_slopes,
               [&](const known_value& element) { return element.slopes[i]; });
  }
}

/// The known points in turn, with the scalars among their arguments taken from the first. Where a slope is not known
/// to exist, the routes need not agree on it, and only a mix with no scalars tries that point.
void check_mix(const function_facts& facts, argument_mix mix, std::span<const std::size_t> sizes) {
  const bool has_scalars = mix.arrays != all_variable_arrays(facts).arrays;
  std::vector<known_value> pool;
  for (const known_value& known : facts.known) {
    if (has_scalars && known.slopes.empty()) continue;
    point at = known.at;
    for (std::size_t i = 0; i < at.size(); ++i) at[i] = mix.is_array(i) ? at[i] : facts.known[0].at[i];
    std::optional<known_value> scalar = evaluate_if_allowed(facts, at);
    if (!scalar || (has_scalars && !std::isfinite(scalar->value))) continue;
    if (known.slopes.empty()) scalar->slopes.clear();
    // Nobody chose a mixed point, so its slope may be a difference of parts as large as the value, which rounding shows
    // in.
    if (has_scalars) scalar->noise = 1e-14 * std::fabs(scalar->value);
    pool.push_back(*scalar);
  }
  for (const std::size_t size : sizes) check_elements(facts, repeated(pool, size), mix);
}

/// The ordinary point, with NaN or an infinity in each real argument in turn.
std::vector<point> points_out_of_range(const function_facts& facts) {
  using limits = std::numeric_limits<double>;
  std::vector<point> points;
  for (std::size_t i = 0; i < facts.kinds.size(); ++i) {
    if (facts.kinds[i] != 'r') continue;
    for (const double odd : {limits::quiet_NaN(), limits::infinity(), -limits::infinity()}) {
      points.push_back(facts.known[0].at);
      points.back()[i] = odd;
    }
  }
  return points;
}

void expect_refusal(const function_facts& facts, const point& at) {
  std::vector<known_value> elements = repeated(facts.known, usual_size);
  elements[1].at = at;
  const tape_scope tape;
  try {
    detail::evaluate(
        detail::sum_all(detail::map(*facts.row, operands_for(facts, elements, all_variable_arrays(facts)))));
    ADD_FAILURE() << describe_call(facts, at) << " is refused as a scalar, but not in an array";
  } catch (const std::domain_error& error) {
    const std::string_view message = error.what();
    EXPECT_TRUE(message.starts_with(facts.row->name) && message.find("[2]") != std::string_view::npos) << message;
  }
}

/// Both routes refuse such a point, or they agree on its value.
void check_out_of_range(const function_facts& facts) {
  std::vector<known_value> allowed{facts.known[0]};
  for (const point& at : points_out_of_range(facts)) {
    const std::optional<known_value> scalar = evaluate_if_allowed(facts, at);
    if (!scalar) {
      expect_refusal(facts, at);
      continue;
    }
    const bool has_nan = std::any_of(at.begin(), at.end(), [](double x) { return std::isnan(x); });
    if (!has_nan || !facts.absorbs_nan) {
      EXPECT_TRUE(!has_nan || std::isnan(scalar->value)) << describe_call(facts, at) << " is " << scalar->value;
    }
    allowed.push_back({at, scalar->value});
  }
  check_elements(facts, repeated(allowed, usual_size), all_variable_arrays(facts));
}

}  // namespace

bool testing_fully() {
  const char* setting = std::getenv("STANFUSE_TEST_FULL");
  return setting != nullptr && std::string_view(setting) == "1";
}

known_value evaluate_row(const detail::primitive& row, const point& at, detail::kept_terms kept) {
  return evaluate_call(at, [&](const var* arguments) {
    return detail::apply_scalar(row, {arguments, at.size()}, kept);
  });
}

bool is_close(double actual, double expected, tolerance allowed) {
  if (!std::isfinite(expected)) return std::isnan(expected) ? std::isnan(actual) : actual == expected;
  // Below the normal range, a number has too few digits to compare.
  return std::fabs(actual - expected) <=
         allowed.relative * std::fabs(expected) + allowed.absolute + std::numeric_limits<double>::min();
}

void check_function(const function_facts& facts) {
  ASSERT_EQ(facts.kinds.size(), facts.row->arity) << facts.row->name;
  for (const known_value& known : facts.known) {
    expect_outcome(facts, evaluate_row(*facts.row, known.at), known, all_variable_arrays(facts).variables);
    if (facts.typed_call == nullptr) continue;
    expect_outcome(facts, evaluate_call(known.at, facts.typed_call), known, all_variable_arrays(facts).variables);
  }
  const detail::side_scope host(detail::side::host);
  constexpr std::size_t sizes[] = {0, 1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 255, 256, 257};
  check_mix(facts, all_variable_arrays(facts), sizes);
  for (const argument_mix mix : some_mixes(facts, testing_fully() ? 1024 : 1)) check_mix(facts, mix, {&usual_size, 1});
  check_out_of_range(facts);
}

void check_function_on_device(const function_facts& facts, std::span<const std::size_t> more_sizes) {
  const detail::side_scope device(detail::side::device);
  check_mix(facts, all_variable_arrays(facts), {&usual_size, 1});
  check_mix(facts, all_variable_arrays(facts), more_sizes);
  check_out_of_range(facts);
}

}  // namespace stan_math_like::testing
