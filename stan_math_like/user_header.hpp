// Joins a generated model to the C++ of its user: Stan Math's names for that code, and the calls of its functions on
// the types that Stan would pass. Start at `call_user`.
#pragma once

#include <functional>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

#include "stan_math_like/generated.hpp"
#include "stan_math_like/stan_math_like.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {

/// The number at the bottom of any of Stan's C++ types.
template <typename T>
struct number_in : std::type_identity<T> {};
template <typename T>
requires requires { typename T::Scalar; }
struct number_in<T> : std::type_identity<typename T::Scalar> {};
template <typename T>
struct number_in<std::vector<T>> : number_in<T> {};

}  // namespace stan_math_like::detail::lang

namespace stan {

using rng_t = stan_math_like::rng;

template <typename T>
using scalar_type_t = typename stan_math_like::detail::lang::number_in<std::remove_cvref_t<T>>::type;
template <typename T>
using base_type_t = scalar_type_t<T>;
template <typename T>
using value_type_t = typename std::remove_cvref_t<T>::value_type;
template <typename... T>
using return_type_t = stan_math_like::return_type_t<scalar_type_t<T>...>;
template <typename... T>
using promote_args_t = return_type_t<T...>;

namespace math {

using namespace stan_math_like;

/// A variable with these partial derivatives.
inline var precomputed_gradients(double value, const std::vector<var>& operands, const std::vector<double>& partials) {
  if (operands.size() != partials.size()) {
    throw std::invalid_argument("precomputed_gradients: the operands and their derivatives differ in number");
  }
  // The caller's numbers hold at this point only.
  if (stan_math_like::detail::this_thread.recorder != nullptr) stan_math_like::detail::refuse_traced_value();
  stan_math_like::detail::lang::scalar_node result;
  result.value = value;
  for (std::size_t i = 0; i < operands.size(); ++i) result.depend_on(operands[i].id(), partials[i]);
  return result.result();
}

}  // namespace math
}  // namespace stan

namespace stan_math_like::detail::lang {

/// Converts between the program's values and `T`, a type of Stan's C++. Elements go in a tensor's order.
template <typename T>
struct user_value {
  static constexpr base kind = std::same_as<T, int> ? base::integer : base::real;
  static constexpr int rank = 0;

  static T read(const arg& x, std::size_t& next, int /*depth*/) {
    const var number = x[next++];
    if constexpr (std::same_as<T, var>) return number;
    if constexpr (std::same_as<T, int>) return as_int(number);
    if constexpr (std::same_as<T, double>) {
      const double value = number.val();
      if (number.id() != 0) throw std::invalid_argument("an argument that C++ takes as data depends on a parameter");
      return value;
    }
  }

  static void write(const auto& x, std::vector<int>& /*sizes*/, std::size_t /*depth*/, std::vector<var>& elements) {
    if constexpr (std::convertible_to<decltype(x), double>) {
      elements.push_back(constant(static_cast<double>(x)));
    } else {
      elements.push_back(x);
    }
  }
};

inline void note_size(std::vector<int>& sizes, std::size_t depth, std::size_t size) {
  if (sizes.size() == depth) sizes.push_back(static_cast<int>(size));
  if (std::cmp_not_equal(sizes[depth], size)) throw std::invalid_argument("the entries of a C++ result differ in size");
}

template <typename T, int Rows, int Cols>
struct user_value<Eigen::Matrix<T, Rows, Cols>> {
  static constexpr base kind = Cols == 1 ? base::vector : Rows == 1 ? base::row_vector : base::matrix;
  static constexpr int rank = dims_of(kind);

  static auto read(const arg& x, std::size_t& next, int depth) {
    Eigen::Matrix<T, Rows, Cols> result;
    result.resize(x.container().rows(), x.container().cols());
    for (Eigen::Index i = 0; i < result.size(); ++i) result(i) = user_value<T>::read(x, next, depth);
    return result;
  }

  /// Of an Eigen matrix or expression, or of a `matrix_cl`.
  static void write(const auto& x, std::vector<int>& sizes, std::size_t depth, std::vector<var>& elements) {
    const array all = lower(x);
    if (rank == 1 && std::min(all.rows(), all.cols()) > 1) {
      throw std::invalid_argument("C++ gave a matrix, where the program declares a vector");
    }
    note_size(sizes, depth, rank == 1 ? all.size() : all.rows());
    if (rank == 2) note_size(sizes, depth + 1, all.cols());
    for (std::size_t i = 0; i < all.size(); ++i) elements.push_back(element(all, i));
  }
};

template <typename T>
struct user_value<std::vector<T>> {
  static constexpr base kind = user_value<T>::kind;
  static constexpr int rank = user_value<T>::rank + 1;

  static std::vector<T> read(const arg& x, std::size_t& next, int depth) {
    std::vector<T> result(x.container().dim(depth));
    for (T& entry : result) entry = user_value<T>::read(x, next, depth + 1);
    return result;
  }

  static void write(const auto& x, std::vector<int>& sizes, std::size_t depth, std::vector<var>& elements) {
    note_size(sizes, depth, x.size());
    for (const auto& entry : x) user_value<T>::write(entry, sizes, depth + 1, elements);
  }
};

template <typename T>
T to_user(const arg& x) {
  std::size_t next = 0;
  return user_value<T>::read(x, next, 0);
}

/// C++ makes a new variable of each `var x = 0`, so a result that no variable went into is made constant again.
template <typename T>
auto from_user(const auto& x, bool is_constant) {
  std::vector<int> sizes;
  std::vector<var> elements;
  user_value<T>::write(x, sizes, 0, elements);
  const auto at = [&](std::size_t i) { return real(is_constant ? constant(elements[i].val()) : elements[i]); };
  if constexpr (user_value<T>::rank == 0) {
    if constexpr (std::same_as<T, int>) return as_int(at(0));
    if constexpr (!std::same_as<T, int>) return at(0);
  } else {
    sizes.resize(user_value<T>::rank);
    return generate({user_value<T>::kind, sizes}, at);
  }
}

inline void print_user_text(const std::ostringstream& written) {
  std::string text = written.str();
  if (text.empty()) return;
  if (text.ends_with('\n')) text.pop_back();
  print_line(std::move(text));
}

/// Calls `function(stream, arguments...)`, with each argument as its type of `Passed`. What it writes to the stream is
/// printed, even if it throws.
template <typename Result, typename... Passed>
auto call_user(const auto& function, const auto&... arguments) {
  // It may index by what a pending check would refuse.
  settle_checks();
  std::ostringstream written;
  // An Eigen expression that the function returns may refer to these.
  const std::tuple<Passed...> passed{to_user<Passed>(arguments)...};
  const auto call = [&] { return std::apply([&](const Passed&... x) { return function(&written, x...); }, passed); };
  const auto converted = [&] {
    if constexpr (std::is_void_v<Result>) {
      call();
      return 0;
    } else {
      return from_user<Result>(call(), !(reader(arg(arguments)).has_variables() || ...));
    }
  };
  try {
    auto result = converted();
    print_user_text(std::exchange(written, {}));
    return result;
  } catch (const std::exception&) {
    print_user_text(written);
    throw;
  }
}

}  // namespace stan_math_like::detail::lang
