// Turns a row of the table of primitives into the record that the rest of the library reads.
//
// A row is a struct with these static members:
//   name          a std::string_view, for messages and printed graphs
//   value         from one `sym` per argument to a `sym`; or to `terms`, which are added, and which `propto` may drop
//   partials      optional: from the arguments and the result to a tuple with one derivative per argument. Without it,
//                 `value` is differentiated
//   arguments     optional: a tuple with one `argument` each, giving its name and the values that it may take
//   relations     optional: from the arguments to a vector of `relation`, for rules that involve several
//   whole_valued  optional: true if the result is an integer or a truth value, and so carries no gradient
//   inlined       optional: true if `value` and `partials` also compile for doubles, and scalar calls should use that
//   sharp         optional: points to a `sharp_form`, for a density whose terms cancel at a huge concentration
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "stan_math_like/expr/sym.hpp"

namespace stan_math_like {

/// A closed interval of allowed values. NaN lies in none.
struct rule {
  std::string_view must_be;
  double least;
  double greatest;

  constexpr bool allows(double x) const { return least <= x && x <= greatest; }
};

namespace rules {
using limits = std::numeric_limits<double>;
/// No rule at all: even NaN passes.
inline constexpr rule anything{"", 0, 0};
inline constexpr rule not_nan{"not nan", -limits::infinity(), limits::infinity()};
inline constexpr rule finite{"finite", limits::lowest(), limits::max()};
inline constexpr rule positive{"positive", limits::denorm_min(), limits::infinity()};
inline constexpr rule positive_finite{"positive finite", limits::denorm_min(), limits::max()};
inline constexpr rule nonnegative{"nonnegative", 0, limits::infinity()};
inline constexpr rule nonnegative_finite{"nonnegative finite", 0, limits::max()};
inline constexpr rule unit_interval{"in the interval [0, 1]", 0, 1};
}  // namespace rules

struct argument {
  std::string_view name;
  rule allowed;
};

/// Reported as "<function>: <argument's name>[i] is <value>, but must be <must_be>".
struct relation {
  int argument;
  std::string_view must_be;
  sym holds;
};

namespace detail {

inline constexpr std::size_t most_arguments = 8;

/// Which terms of a log density to keep: bit i keeps those that depend on argument i.
using kept_terms = std::uint16_t;
/// Keeps every term, constants too.
inline constexpr kept_terms all_terms = 0xffff;

struct sharp_form;

struct primitive {
  std::string_view name;
  std::size_t arity;
  terms (*value)(const sym* arguments);
  terms (*partials)(const sym* arguments, sym result);       // May be null.
  std::vector<relation> (*relations)(const sym* arguments);  // May be null.
  std::span<const argument> arguments;                       // May be empty.
  bool whole_valued;
  const sharp_form* sharp = nullptr;
  /// The same row without the use of `sharp`, for arguments that are known not to need it. Null in that row itself.
  const primitive* ordinary = nullptr;

  constexpr bool has_checks() const { return !arguments.empty(); }
};

/// The row's value in the current graph. Its checks are no part of it.
sym call(const primitive& row, std::span<const sym> arguments, kept_terms kept = all_terms);

/// Every rule and relation of the row, in the order in which failures are reported.
std::vector<relation> conditions(const primitive& row, std::span<const sym> arguments);

template <std::size_t>
using any_sym = sym;

template <typename Row, std::size_t... I>
constexpr std::size_t arity_of(std::index_sequence<I...> /*tried*/) {
  static_assert(sizeof...(I) <= most_arguments, "a row's value must take between 1 and 8 arguments of type sym");
  if constexpr (requires(any_sym<I>... x) { Row::value(x...); }) {
    return sizeof...(I);
  } else {
    return arity_of<Row>(std::make_index_sequence<sizeof...(I) + 1>{});
  }
}

template <typename Row>
inline constexpr auto argument_list =
    std::apply([](auto... each) { return std::array<argument, sizeof...(each)>{each...}; }, Row::arguments);

template <typename Row>
concept whole_valued_row = Row::whole_valued;

template <typename Row>
concept sharp_row = std::same_as<decltype(Row::sharp), const sharp_form* const>;

template <typename Row, std::size_t... I>
constexpr primitive describe(std::index_sequence<I...> /*arguments*/) {
  primitive row{Row::name, sizeof...(I), nullptr, nullptr, nullptr, {}, whole_valued_row<Row>};
  row.value = [](const sym* x) { return terms{Row::value(x[I]...)}; };
  if constexpr (requires(any_sym<I>... x) { Row::partials(x..., sym{}); }) {
    row.partials = [](const sym* x, sym result) {
      const auto each = Row::partials(x[I]..., result);
      return terms{sym(std::get<I>(each))...};
    };
  }
  if constexpr (requires(any_sym<I>... x) { Row::relations(x...); }) {
    row.relations = [](const sym* x) -> std::vector<relation> { return Row::relations(x[I]...); };
  }
  if constexpr (requires { Row::arguments; }) {
    static_assert(argument_list<Row>.size() == sizeof...(I), "a row's arguments must match those of its value");
    row.arguments = argument_list<Row>;
  }
  if constexpr (sharp_row<Row>) row.sharp = Row::sharp;
  return row;
}

template <typename Row>
inline constexpr primitive ordinary_primitive_of =
    describe<Row>(std::make_index_sequence<arity_of<Row>(std::index_sequence<0>{})>{});

template <typename Row>
inline constexpr primitive primitive_of = [] {
  primitive row = ordinary_primitive_of<Row>;
  if constexpr (sharp_row<Row>) row.ordinary = &ordinary_primitive_of<Row>;
  return row;
}();

}  // namespace detail
}  // namespace stan_math_like
