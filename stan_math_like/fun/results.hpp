// Stan Math's ways to get several results and checks from one kernel, and to see what an expression will run.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "stan_math_like/fun/open_matrix.hpp"
#include "stan_math_like/fun/operators.hpp"
#include "stan_math_like/runtime/checks.hpp"

namespace stan_math_like {
namespace detail {

struct user_check_row {
  static constexpr std::string_view name = "check_cl";
  static constexpr std::tuple arguments{argument{"value", rules::anything}, argument{"condition", rules::anything}};
  static sym value(sym checked, sym /*condition*/) { return checked; }
  static std::vector<relation> relations(sym /*checked*/, sym condition) { return {{0, "valid", condition}}; }
};

class user_check {
 public:
  user_check(check_wording wording, array checked) : wording_(wording), checked_(std::move(checked)) {}

  void operator=(const operand auto& condition) const {
    const array operands[] = {checked_, lower(condition)};
    defer_check(primitive_of<user_check_row>, operands, wording_);
  }

 private:
  check_wording wording_;
  array checked_;
};

struct skipped_expression {};

template <typename... T>
struct expression_list {
  std::tuple<T...> each;
};

template <typename T>
inline constexpr bool is_adjoint_view = false;
template <typename T>
inline constexpr bool is_adjoint_view<adjoint_view<T>> = true;

template <typename... Target>
class result_list {
 public:
  explicit result_list(Target&&... targets) : targets_(std::forward<Target>(targets)...) {}

  template <typename... T>
  void operator=(const expression_list<T...>& values) {
    assign(values, std::index_sequence_for<T...>{},
           []<typename To>(To&& target, const auto& value) { std::forward<To>(target) = value; });
  }
  template <typename... T>
  void operator+=(const expression_list<T...>& values) {
    assign(values, std::index_sequence_for<T...>{},
           []<typename To>(To&& target, const auto& value) { std::forward<To>(target) += value; });
  }

 private:
  template <typename... T, std::size_t... I>
  void assign(const expression_list<T...>& values, std::index_sequence<I...> /*each*/, auto how) {
    static_assert(sizeof...(T) == sizeof...(Target), "there must be as many results as expressions");
    pooled_vector<array> wanted;
    const auto assign_one = [&]<typename To, typename Value>(To&& target, const Value& value) {
      if constexpr (!std::same_as<Value, skipped_expression>) {
        const auto& written = target;
        how(std::forward<To>(target), value);
        if constexpr (requires { written.graph(); } && !is_adjoint_view<std::remove_cvref_t<To>>) {
          wanted.push_back(written.graph());
        }
      }
    };
    (assign_one(std::forward<Target>(std::get<I>(targets_)), std::get<I>(values.each)), ...);
    read_back(wanted);
  }

  std::tuple<Target...> targets_;
};

template <operand... Target>
struct adjoint_list {
  template <typename... T>
  void operator+=(const expression_list<T...>& values) const {
    static_assert(sizeof...(T) == sizeof...(Target), "there must be as many results as expressions");
    pooled_vector<array> variables;
    pooled_vector<array> increments;
    const auto note = [&]<typename To, typename Value>(const To& target, const Value& value) {
      if constexpr (is_variable<element_of<To>> && !std::same_as<Value, skipped_expression>) {
        const array& to = variables.emplace_back(lower(target));
        const array each = map<value_of_row>(lower_like(value, to));
        increments.push_back(to.is_scalar() && !each.is_scalar() ? sum_all(each) : each);
      }
    };
    const auto note_each = [&](const Target&... target) {
      std::apply([&](const T&... value) { (note(target, value), ...); }, values.each);
    };
    std::apply(note_each, targets);
    read_back(increments);
    for (std::size_t k = 0; k < variables.size(); ++k) add_to_adjoint(variables[k], increments[k]);
  }

  std::tuple<const Target&...> targets;
};

std::string kernel_source_of(const array& x);

}  // namespace detail

/// `check_cl("f", "x", x, "positive") = x > 0` throws, when checks are next settled, a std::domain_error that names the
/// first element at which the condition fails. The texts must last until then.
detail::user_check check_cl(const char* function, const char* name, const operand auto& checked, const char* must_be) {
  return {{function, name, must_be}, detail::lower(checked)};
}

/// `results(a, b) = expressions(x, y)`, or `+=`, computes all in one plan. Every expression sees the old values.
template <typename... Target>
auto results(Target&&... targets) {
  return detail::result_list<Target...>(std::forward<Target>(targets)...);
}

/// `adjoint_results(a, b) += expressions(x, y)` adds to the adjoints of those that are variables, in one plan. A scalar
/// takes the sum of its expression.
template <operand... Target>
detail::adjoint_list<Target...> adjoint_results(const Target&... targets) {
  return {{targets...}};
}

template <typename... T>
detail::expression_list<T...> expressions(const T&... each) {
  return {{each...}};
}

/// Among `expressions`: unless `Wanted`, nothing is computed and the result keeps its value.
template <bool Wanted, operand T>
auto calc_if(const T& x) {
  if constexpr (Wanted) {
    return x;
  } else {
    return detail::skipped_expression{};
  }
}

/// One line for each node, operands first.
std::string graph_text(const operand auto& x) { return detail::describe_graph(detail::lower(x)); }

/// The OpenCL C that computes `x`: with its gradient if it is a scalar. It needs no device.
std::string kernel_source(const operand auto& x) { return detail::kernel_source_of(detail::lower(x)); }

}  // namespace stan_math_like
