// Turns a family of distributions, written for one observation, into rows of the table of primitives, and sums them.
//
// A family derives from `on_real_line`, `on_positive_line` or `on_counts`, and has these static members:
//   name, arguments, relations   as in a row, with the variate first
//   log_density                  `terms`. `propto` keeps a term if it depends on an argument that is not data
//   sharp                        optional: as in a row
//   log_cdf, log_ccdf            optional; used only strictly inside `support`
//   support                      optional: from the parameters to an `interval`
//   draw                         optional: from an `rng` and doubles, or a `counter_stream` and `sym`s, to a variate.
//                                One that takes only the first kind is never fused
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/prob/sampling.hpp"

namespace stan_math_like {

struct interval {
  sym least;
  sym greatest;
};

struct on_real_line {
  static constexpr bool discrete = false;
  /// What the distribution functions ask of the variate, in place of the density's rule.
  static constexpr rule cdf_variate = rules::not_nan;
  static constexpr bool cdf_has_relations = true;
  static interval support(auto... /*parameters*/) { return {-rules::limits::infinity(), rules::limits::infinity()}; }

 protected:
  static constexpr argument number(std::string_view name) { return {name, rules::not_nan}; }
  static constexpr argument finite(std::string_view name) { return {name, rules::finite}; }
  static constexpr argument positive(std::string_view name) { return {name, rules::positive_finite}; }
  static constexpr argument nonnegative(std::string_view name) { return {name, rules::nonnegative}; }
  static constexpr argument fraction(std::string_view name) { return {name, rules::unit_interval}; }

  /// A term that is -infinity outside the support. Each parameter must appear in one such term, or `propto` may drop
  /// them all.
  static sym within(sym supported, sym term) { return select(supported, term, -rules::limits::infinity()); }
};

struct on_positive_line : on_real_line {
  static constexpr rule cdf_variate = rules::nonnegative;
  static interval support(auto... /*parameters*/) { return {0.0, rules::limits::infinity()}; }
};

struct on_counts : on_positive_line {
  static constexpr bool discrete = true;
  static constexpr rule cdf_variate = rules::not_nan;
};

namespace detail {

/// The name of one of a family's functions.
class function_name {
 public:
  constexpr function_name(std::string_view family, std::string_view suffix) : size_(family.size() + suffix.size()) {
    std::copy(suffix.begin(), suffix.end(), std::copy(family.begin(), family.end(), letters_.begin()));
  }
  constexpr std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, 64> letters_{};
  std::size_t size_;
};

template <typename Family>
struct sharp_member_of {};
template <sharp_row Family>
struct sharp_member_of<Family> {
  static constexpr const sharp_form* sharp = Family::sharp;
};

template <typename Family>
struct density_row : sharp_member_of<Family> {
  static constexpr function_name spelling{Family::name, Family::discrete ? "_lpmf" : "_lpdf"};
  static constexpr std::string_view name = spelling.view();
  static constexpr auto arguments = Family::arguments;

  template <typename... Sym>
  static auto value(Sym... x) -> decltype(Family::log_density(x...)) {
    return Family::log_density(x...);
  }
  template <typename F = Family, typename... Sym>
  static auto relations(Sym... x) -> decltype(F::relations(x...)) {
    return F::relations(x...);
  }
};

enum class tail_kind { cdf, lcdf, lccdf };

template <typename Family, tail_kind Kind>
struct tail_row {
  static constexpr function_name spelling{Family::name, std::array{"_cdf", "_lcdf", "_lccdf"}[static_cast<int>(Kind)]};
  static constexpr std::string_view name = spelling.view();
  static constexpr auto arguments = std::apply(
      [](argument y, auto... parameters) {
        return std::tuple{argument{y.name, Family::cdf_variate}, parameters...};
      },
      Family::arguments);

  template <typename... Sym>
  requires(sizeof...(Sym) + 1 == std::tuple_size_v<decltype(arguments)>) static sym value(sym y, Sym... parameters) {
    const interval support = Family::support(parameters...);
    const sym before = Family::discrete ? y < support.least : y <= support.least;
    const sym after = y >= support.greatest;
    if constexpr (Kind == tail_kind::lccdf) {
      return select(before, 0.0, select(after, -constants::infinity, Family::log_ccdf(y, parameters...)));
    } else {
      const sym log_cdf = select(before, -constants::infinity, select(after, 0.0, Family::log_cdf(y, parameters...)));
      return Kind == tail_kind::lcdf ? log_cdf : probability_from_log(log_cdf);
    }
  }
  template <typename F = Family, typename... Sym>
  requires F::cdf_has_relations static auto relations(Sym... x) -> decltype(F::relations(x...)) {
    return F::relations(x...);
  }
};

template <typename Family>
using cdf_row = tail_row<Family, tail_kind::cdf>;
template <typename Family>
using lcdf_row = tail_row<Family, tail_kind::lcdf>;
template <typename Family>
using lccdf_row = tail_row<Family, tail_kind::lccdf>;

namespace sample {
auto beta(auto& source, auto a, auto b) {
  const auto log_first = log_of_gamma(source, a);
  return 1 / (1 + exp(log_of_gamma(source, b) - log_first));
}
}  // namespace sample

template <typename Family, typename Source, typename Number, std::size_t... I>
constexpr bool takes_source(std::index_sequence<I...> /*parameters*/) {
  return requires(Source & source, std::array<Number, sizeof...(I)> x) { Family::draw(source, x[I]...); };
}

template <typename Family, typename Source, typename Number>
concept draws_from = takes_source<Family, Source, Number>(std::make_index_sequence<argument_list<Family>.size() - 1>{});
template <typename Family>
concept draws_by_counter = draws_from<Family, sample::counter_stream, sym>;

/// From a key, a call, a position and the parameters to a variate; or to NaN, where `draw` would throw.
template <typename Family>
struct draw_row {
  static constexpr function_name spelling{Family::name, "_rng"};
  static constexpr std::string_view name = spelling.view();
  static constexpr bool whole_valued = true;

  template <typename... Sym>
  requires(sizeof...(Sym) + 1 == argument_list<Family>.size()) static sym
      value(sym key, sym call, sym position, Sym... parameters) {
    sample::counter_stream source(key, call, position);
    source.require_rules(std::span(argument_list<Family>).subspan(1), {parameters...});
    const sym variate = Family::draw(source, parameters...);
    return source.checked(variate);
  }
};

/// One variate. A parameter that breaks its rule, or is infinite, is a std::domain_error.
template <typename Family>
double draw(rng& source, std::span<const double> parameters) {
  constexpr auto& arguments = argument_list<Family>;
  sample::check_parameters(Family::name, std::span(arguments).subspan(1), parameters);
  std::array<double, arguments.size() - 1> each{};
  std::copy_n(parameters.begin(), each.size(), each.begin());
  return std::apply([&](auto... x) { return Family::draw(source, x...); }, each);
}

/// The lazy scalar that `how` makes of an array's elements.
template <typename... T>
auto reduced(reduction how, const array& each) {
  return typed<real_element<T...>>(each.is_scalar() ? each : reduce(how, axis::all, each));
}

/// `Row` over all observations. Scalars broadcast, and arrays need only agree in size.
template <typename Row, operand... T>
auto over_observations(reduction how, kept_terms kept, const T&... x) {
  static_assert(sizeof...(T) == primitive_of<Row>.arity, "wrong number of arguments for this distribution");
  if constexpr (has_form<operand_form::symbol, T...>) {
    const sym arguments[] = {sym(x)...};
    return call(primitive_of<Row>, arguments, kept);
  } else if constexpr (has_form<operand_form::matrix, T...> || has_form<operand_form::lazy_scalar, T...>) {
    const array operands[] = {lower(x)...};
    return reduced<T...>(how, map(primitive_of<Row>, operands, kept));
  } else {
    const var arguments[] = {to_var(x)...};
    return from_var<real_element<T...>>(apply_scalar(primitive_of<Row>, arguments, kept));
  }
}

template <bool Propto, typename... T>
inline constexpr kept_terms kept_by =
    Propto && !has_form<operand_form::symbol, T...> ? variable_arguments<T...>() : all_terms;

}  // namespace detail

/// The log density of all observations: a `lazy_scalar` if any argument is an array, else a plain scalar. `Propto`
/// drops the terms in which no argument is of type `var`.
template <typename Family, bool Propto = false, operand... T>
auto sum_log_density(const T&... x) {
  return detail::over_observations<detail::density_row<Family>>(detail::reduction::sum, detail::kept_by<Propto, T...>,
                                                                x...);
}

template <typename Family>
auto sum_log_cdf(const operand auto&... x) {
  return detail::over_observations<detail::lcdf_row<Family>>(detail::reduction::sum, detail::all_terms, x...);
}

template <typename Family>
auto sum_log_ccdf(const operand auto&... x) {
  return detail::over_observations<detail::lccdf_row<Family>>(detail::reduction::sum, detail::all_terms, x...);
}

template <typename Family>
auto product_of_cdf(const operand auto&... x) {
  return detail::over_observations<detail::cdf_row<Family>>(detail::reduction::product, detail::all_terms, x...);
}

/// From the parameters and then an `rng`, to a double or an int; or to a std::vector of them if any parameter is an
/// array.
template <typename Family, typename... T>
auto draw_from(T&&... parameters_then_source) {
  using variate = std::conditional_t<Family::discrete, int, double>;
  constexpr std::size_t count = detail::argument_list<Family>.size() - 1;
  static_assert(sizeof...(T) == count + 1, "an _rng function takes the parameters, and then a stan_math_like::rng");
  const auto all = std::tie(parameters_then_source...);
  return [&]<std::size_t... I>(std::index_sequence<I...> /*parameters*/) {
    rng& source = std::get<count>(all);
    if constexpr (detail::has_form<detail::operand_form::matrix, std::remove_cvref_t<decltype(std::get<I>(all))>...>) {
      const detail::array each[] = {detail::lower(std::get<I>(all))...};
      const std::vector<double> drawn = detail::sample::each(Family::name, detail::draw<Family>, source, each);
      return std::vector<variate>(drawn.begin(), drawn.end());
    } else {
      const std::array<double, count> each{detail::to_var(std::get<I>(all)).val()...};
      return static_cast<variate>(detail::draw<Family>(source, each));
    }
  }
  (std::make_index_sequence<count>{});
}

// These give `detail::NAME_family` its functions in C++ and in Stan. `types` are the variate's, then the parameters'.
#define STANFUSE_DENSITY_AND_RNG(name, suffix)                   \
  template <bool Propto = false>                                 \
  auto name##suffix(const operand auto&... x) {                  \
    return sum_log_density<detail::name##_family, Propto>(x...); \
  }                                                              \
  auto name##_rng(auto&&... x) { return draw_from<detail::name##_family>(x...); }
#define STANFUSE_WITHOUT_CDFS(name, suffix, types, has_rng_in_stan) \
  STANFUSE_DENSITY_AND_RNG(name, suffix)                            \
  STANFUSE_FAMILY_IN_STAN(name, types, false, has_rng_in_stan)
#define STANFUSE_DISTRIBUTION(name, suffix, types)                                                  \
  STANFUSE_DENSITY_AND_RNG(name, suffix)                                                            \
  auto name##_cdf(const operand auto&... x) { return product_of_cdf<detail::name##_family>(x...); } \
  auto name##_lcdf(const operand auto&... x) { return sum_log_cdf<detail::name##_family>(x...); }   \
  auto name##_lccdf(const operand auto&... x) { return sum_log_ccdf<detail::name##_family>(x...); } \
  STANFUSE_FAMILY_IN_STAN(name, types, true, true)

}  // namespace stan_math_like
