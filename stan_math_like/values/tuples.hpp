// Stan's tuples. A tuple is a std::tuple, and so is an array of tuples: each leaf holds the array's dimensions first.
//
// So `array[N] tuple(int, vector[K])` is a pair of tensors, `array[N] int` and `array[N] vector[K]`, and `t[i].2[k]` is
// `at(std::get<1>(t), "t", i, k)`. The functions here serve the cases in which a whole tuple is the value.
#pragma once

#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "stan_math_like/values/indexing.hpp"
#include "stan_math_like/values/messages.hpp"

namespace stan_math_like::detail::lang {

template <typename T>
concept tuple_value = requires {
  std::tuple_size<T>::value;
};

/// Calls `f` with one std::integral_constant for each part of `Tuple`.
template <tuple_value Tuple>
auto with_parts(const auto& f) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) { return f(std::integral_constant<std::size_t, I>{}...); }
  (std::make_index_sequence<std::tuple_size_v<Tuple>>{});
}

/// The position of the one element that `indices`, all single, select.
std::size_t position_of(const tensor& x, const char* name, subscripts indices);

/// `x[indices]` on an array of tuples. `Result` is the C++ type of the value.
template <typename Result, typename T>
Result slice_as(const T& x, const char* name, subscripts indices) {
  if constexpr (tuple_value<Result>) {
    return with_parts<Result>(
        [&](auto... i) { return Result{slice_as<std::tuple_element_t<i, Result>>(std::get<i>(x), name, indices)...}; });
  } else if constexpr (std::same_as<Result, tensor>) {
    return slice(x, name, indices);
  } else if constexpr (std::same_as<Result, int>) {
    return as_int(x[position_of(x, name, indices)]);
  } else {
    return x[position_of(x, name, indices)];
  }
}

inline void assign(tensor& x, const char* name, subscripts indices, real value) {
  x.set(position_of(x, name, indices), value);
}

template <tuple_value T, tuple_value Value>
void assign(T& x, const char* name, Value value) {
  with_parts<T>([&](auto... i) { (assign(std::get<i>(x), name, std::move(std::get<i>(value))), ...); });
}

template <tuple_value T, tuple_value Value>
void assign(T& x, const char* name, subscripts indices, Value value) {
  with_parts<T>([&](auto... i) { (assign(std::get<i>(x), name, indices, std::move(std::get<i>(value))), ...); });
}

template <tuple_value T>
void freeze(T& x) {
  std::apply([](auto&... part) { (freeze(part), ...); }, x);
}

/// Applies `f` to each set of corresponding leaves, and gives the results in a tuple of the same nesting.
template <typename First>
auto each_leaf(const auto& f, const First& first, const auto&... rest) {
  if constexpr (tuple_value<First>) {
    const auto part = [&](auto i) { return each_leaf(f, std::get<i>(first), std::get<i>(rest)...); };
    return with_parts<First>([&](auto... i) { return std::make_tuple(part(i)...); });
  } else {
    return f(first, rest...);
  }
}

/// `{a, b, c}` of tuples.
auto array_of_tuples(const tuple_value auto&... items) {
  return each_leaf([](const auto&... leaf) { return array_of({leaf...}); }, items...);
}

/// The first leaf, whose leading sizes are those of an array of tuples.
template <typename T>
const auto& first_leaf(const T& x) {
  if constexpr (tuple_value<T>) {
    return first_leaf(std::get<0>(x));
  } else {
    return x;
  }
}

/// `num_elements` of an array of tuples: the ints and reals in all their parts.
template <typename T>
int elements_in_leaves(const T& x) {
  if constexpr (tuple_value<T>) {
    return std::apply([](const auto&... part) { return (elements_in_leaves(part) + ...); }, x);
  } else {
    return static_cast<int>(arg(x).size());
  }
}

/// A tuple or an array of tuples, for `print`. `ranks` gives the number of array dimensions of the value, and then of
/// each tuple nested in it, in the order in which the type is written.
template <typename T>
struct printed_tuple {
  const T& value;
  std::initializer_list<int> ranks;

  void write_to(std::string& text) const {
    const int* rank = ranks.begin();
    write_part(text, value, {}, rank);
  }

 private:
  template <typename Part>
  static void write_part(std::string& text, const Part& part, outer_indices outer, const int*& rank) {
    if constexpr (tuple_value<Part>) {
      const int* const own = rank;
      rank += tuples_in<Part>();
      write_array(text, first_leaf(part), outer, *own, [&](outer_indices inner) {
        const int* next = own + 1;
        with_parts<Part>(
            [&](auto... i) { ((text += i == 0 ? '(' : ',', write_part(text, std::get<i>(part), inner, next)), ...); });
        text += ')';
      });
    } else {
      write_within(text, part, outer);
    }
  }

  template <typename Part>
  static int tuples_in() {
    if constexpr (tuple_value<Part>) {
      return with_parts<Part>([](auto... i) { return (1 + ... + tuples_in<std::tuple_element_t<i, Part>>()); });
    } else {
      return 0;
    }
  }
};

template <typename T>
printed_tuple(const T&, std::initializer_list<int>) -> printed_tuple<T>;

}  // namespace stan_math_like::detail::lang
