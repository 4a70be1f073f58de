// A user's function together with the arguments that a solver hands on to it.
//
// A solver never calls the function on the caller's own variables. It takes the arguments apart into leaves, and binds
// the function to new ones: traced variables to record it, or variables of an inner tape.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <span>
#include <tuple>

#include "stan_math_like/support/function_ref.hpp"
#include "stan_math_like/values/tensor.hpp"

namespace stan_math_like::detail::lang {

/// What has been recorded of one function. Threads share it.
class function_recordings {
 public:
  struct counts {
    std::size_t forms, paths, compiled_steps;
  };
  struct table;

  function_recordings();
  ~function_recordings();

  counts count() const;

  const std::unique_ptr<table> forms;
};

/// A function that reads nothing but its arguments, and does nothing but give a result or throw. Only such is recorded.
template <typename Function>
struct pure_function : Function {
  function_recordings* recordings;
};

/// For a lambda, whose type is its own.
template <typename Function>
pure_function<Function> pure(const Function& f) {
  static function_recordings all;
  return {f, &all};
}

/// What the two scalars and the state are is the solver's affair.
using bound_function = std::function<tensor(real first, real second, const tensor& state)>;
/// A leaf that is not `given` stays as it was.
using function_binder = std::function<bound_function(const arg* leaves)>;

struct user_call {
  function_recordings* recordings;  // Null unless the function is pure.
  std::span<const arg> leaves;
  /// The result has its own copy of the function and the arguments.
  function_ref<function_binder()> keep;
};

// `x`, with the leaves from `next` on for its own. Other kinds of list add their overloads.
template <std::same_as<int> Integer>
int with_leaves(Integer x, const arg*& next) {
  ++next;
  return x;
}
inline real with_leaves(real /*x*/, const arg*& next) { return next++->scalar(); }
inline tensor with_leaves(const tensor& x, const arg*& next) {
  const arg& leaf = *next++;
  return leaf.given() ? leaf.container() : x;
}
template <typename... T>
auto with_leaves(const std::tuple<T...>& x, const arg*& next) {
  const auto rebuild = [&](const auto&... part) {
    return std::tuple<decltype(with_leaves(part, next))...>{with_leaves(part, next)...};
  };
  return std::apply(rebuild, x);
}

template <typename T>
void append_leaves_of(const T& x, pooled_vector<arg>& into) {
  if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](const auto&... part) { (append_leaves_of(part, into), ...); }, x);
  } else if constexpr (requires { x.leaves(); }) {
    into = x.leaves();  // Such a list is all the arguments.
  } else {
    into.emplace_back(x);
  }
}

/// Gives `use(call)`, where the bound function is `adapt(f, first, second, state, rest...)`.
auto with_user_call(const auto& f, auto adapt, const auto& use, const auto&... rest) {
  pooled_vector<arg> leaves;
  (append_leaves_of(rest, leaves), ...);
  const auto keep = [&]() -> function_binder {
    const arg* own = leaves.data();
    return [f, adapt, first_given = with_leaves(std::tie(rest...), own)](const arg* next) -> bound_function {
      return [f, adapt, given = with_leaves(first_given, next)](real first, real second, const tensor& state) {
        return std::apply([&](const auto&... x) -> tensor { return adapt(f, first, second, state, x...); }, given);
      };
    };
  };
  function_recordings* recordings = nullptr;
  if constexpr (requires { f.recordings; }) recordings = f.recordings;
  return use(user_call{recordings, leaves, keep});
}

}  // namespace stan_math_like::detail::lang
