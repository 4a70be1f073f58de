// Calls a program's function on the C++ types that Stan gives its values, which CmdStanR converts to and from R's.
//
// A value travels as flat arrays: one, or one for each part of a tuple, with the dimensions of the arrays around it
// first. Start at `call`.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "stanfuse_r_eigen.hpp"

namespace stanfuse_r {

/// The last index runs fastest.
struct flat_array {
  std::string name;
  std::vector<std::size_t> dims;
  std::vector<double> values = {};
  /// Of an argument: whether a first entry has given its dimensions. Of a result: the values taken.
  std::size_t used = 0;
};
using flat_arrays = std::deque<flat_array>;
using outer_dims = std::vector<std::size_t>;

/// `count` is its number of flat arrays. `declare` adds them, empty; `put` appends a value, and `take` removes one.
template <typename T>
struct flat {
  static constexpr std::size_t count = 1;

  static void declare(flat_arrays& all, const std::string& name, std::size_t rank) {
    all.push_back({name, outer_dims(rank)});
  }
  static void put(flat_arrays::iterator into, const outer_dims& dims, T x) {
    shape(*into, dims);
    into->values.push_back(x);
  }
  static T take(flat_arrays::iterator from, std::size_t /*depth*/) {
    return static_cast<T>(from->values[from->used++]);
  }

  /// `dims` may be only the first ones, of something empty.
  static void shape(flat_array& into, const outer_dims& dims) {
    if (into.used++ == 0) std::copy(dims.begin(), dims.end(), into.dims.begin());
    if (!std::equal(dims.begin(), dims.end(), into.dims.begin())) {
      throw std::invalid_argument("the entries of argument '" + into.name + "' differ in size");
    }
  }
};

template <int Rows, int Cols>
struct flat<Eigen::Matrix<double, Rows, Cols>> {
  using matrix = Eigen::Matrix<double, Rows, Cols>;
  static constexpr std::size_t count = 1;

  static void declare(flat_arrays& all, const std::string& name, std::size_t rank) {
    flat<double>::declare(all, name, rank + (Rows != 1) + (Cols != 1));
  }
  static void put(flat_arrays::iterator into, outer_dims dims, const matrix& x) {
    if (Rows != 1) dims.push_back(x.rows());
    if (Cols != 1) dims.push_back(x.cols());
    flat<double>::shape(*into, dims);
    for (Eigen::Index i = 0; i < x.size(); ++i) into->values.push_back(x(i / x.cols(), i % x.cols()));
  }
  static matrix take(flat_arrays::iterator from, std::size_t depth) {
    matrix x;
    x.resize(Rows == 1 ? 1 : from->dims[depth], Cols == 1 ? 1 : from->dims.back());
    for (Eigen::Index i = 0; i < x.size(); ++i) x(i / x.cols(), i % x.cols()) = from->values[from->used++];
    return x;
  }
};

template <typename T>
struct flat<std::vector<T>> {
  static constexpr std::size_t count = flat<T>::count;

  static void declare(flat_arrays& all, const std::string& name, std::size_t rank) {
    flat<T>::declare(all, name, rank + 1);
  }
  static void put(flat_arrays::iterator into, outer_dims dims, const std::vector<T>& x) {
    dims.push_back(x.size());
    for (std::size_t i = 0; i < count && x.empty(); ++i) flat<double>::shape(into[i], dims);
    for (const T& entry : x) flat<T>::put(into, dims, entry);
  }
  static std::vector<T> take(flat_arrays::iterator from, std::size_t depth) {
    std::vector<T> x(from->dims[depth]);
    for (T& entry : x) entry = flat<T>::take(from, depth + 1);
    return x;
  }
};

template <typename... T>
struct flat<std::tuple<T...>> {
  static constexpr std::size_t count = (flat<T>::count + ...);

  static void declare(flat_arrays& all, const std::string& name, std::size_t rank) {
    int part = 0;
    (flat<T>::declare(all, name + '.' + std::to_string(++part), rank), ...);
  }
  static void put(flat_arrays::iterator into, const outer_dims& dims, const std::tuple<T...>& x) {
    std::apply([&](const T&... part) { (flat<T>::put(std::exchange(into, into + flat<T>::count), dims, part), ...); },
               x);
  }
  static std::tuple<T...> take(flat_arrays::iterator from, std::size_t depth) {
    return std::tuple<T...>{flat<T>::take(std::exchange(from, from + flat<T>::count), depth)...};
  }
};

inline flat_arrays call_on_arrays(const program& code, std::size_t function, std::uint64_t seed,
                                  const flat_arrays& arguments) {
  std::deque<std::vector<std::ptrdiff_t>> strides;
  std::vector<stanfuse_array> arrays;
  for (const flat_array& x : arguments) {
    std::vector<std::ptrdiff_t>& steps = strides.emplace_back(x.dims.size(), sizeof(double));
    for (std::size_t d = steps.size(); d > 1; --d) steps[d - 2] = steps[d - 1] * x.dims[d - 1];
    arrays.push_back({x.name.c_str(), "f8", x.values.data(), x.dims.size(), x.dims.data(), steps.data()});
  }
  const stanfuse_values given{nullptr, nullptr, "the call", arrays.data(), arrays.size()};
  const stanfuse_receiver receive = [](void* all, std::size_t rank, const std::size_t* dims, const double* values) {
    std::size_t size = 1;
    for (std::size_t d = 0; d < rank; ++d) size *= dims[d];
    static_cast<flat_arrays*>(all)->push_back({"", {dims, dims + rank}, {values, values + size}});
  };
  flat_arrays results;
  checked(stanfuse_program_call, code.get(), function, &given, seed, receive, &results);
  return results;
}

/// CmdStanR replaces the generator's name only where a comma follows it.
inline std::uint64_t seed_from(stan::rng_t& random, int /*unused*/) { return random(); }

template <typename Result>
struct giving {};

/// `names` are those of the arguments.
template <typename Result, typename... T>
Result call(giving<Result> /*type*/, const program& code, std::size_t function, std::uint64_t seed,
            const std::vector<const char*>& names, const T&... values) {
  flat_arrays arguments;
  [[maybe_unused]] auto name = names.begin();
  ((flat<T>::declare(arguments, *name++, 0), flat<T>::put(arguments.end() - flat<T>::count, {}, values)), ...);
  [[maybe_unused]] flat_arrays results = call_on_arrays(code, function, seed, arguments);
  if constexpr (!std::is_void_v<Result>) return flat<Result>::take(results.begin(), 0);
}

}  // namespace stanfuse_r
