// `reduce_sum` and `map_rect` with Stan Math's arguments. Each slice or job runs on one of the free cores, with a tape
// of its own, and the result has the same bits at any number of threads.
//
// The function is called from several threads at once. It must get every `var`, and every `matrix_cl` that is not yet
// computed, through its arguments.
#pragma once

#include <algorithm>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "stan_math_like/eigen.hpp"
#include "stan_math_like/rev/slices.hpp"
#include "stan_math_like/schedule/section.hpp"

namespace stan_math_like {
namespace detail {

template <typename T>
inline constexpr bool is_std_vector = false;
template <typename T, typename Allocator>
inline constexpr bool is_std_vector<std::vector<T, Allocator>> = true;

/// Anything but these types is taken to hold no variable.
template <typename T>
void add_inputs_of(sliced_work& work, const T& x) {
  if constexpr (std::derived_from<T, var> || std::same_as<T, float_var>) {
    work.inputs.push_back(to_var(x).id());
  } else if constexpr (requires { x.graph(); }) {
    work.add_inputs(x.graph(), 0, x.graph().size());
  } else if constexpr (is_std_vector<T>) {
    if constexpr (!std::is_arithmetic_v<typename T::value_type>) {
      for (const auto& element : x) add_inputs_of(work, element);
    }
  } else if constexpr (eigen_dense<T>) {
    if constexpr (is_variable<typename T::Scalar>) {
      for (const auto& element : x.reshaped()) add_inputs_of(work, element);
    }
  }
}

/// What threads can share: an Eigen expression and a lazy scalar are computed first.
template <typename T>
decltype(auto) shareable(const T& x) {
  if constexpr (eigen_dense<T> || requires { requires has_form<operand_form::lazy_scalar, T>; }) {
    return x.eval();
  } else {
    return x;
  }
}

/// Calls `body` with a stream whose text reaches `messages` in the order of the slices.
auto with_messages(std::ostream* messages, const auto& body) {
  struct held_text {
    std::ostringstream text;
    ~held_text() { hold_print(text.str()); }
  };
  if (messages == nullptr) return body(messages);
  held_text held;
  return body(&held.text);
}

inline sliced_work work_of_a_user(std::ostream* messages) {
  return {.print = [messages](const std::string& text) { *messages << text; }, .is_untrusted = true};
}

template <typename T>
auto reduce_in_slices(const auto& partial_sum, const std::vector<T>& terms, int grain_size, std::ostream* messages,
                      const auto&... shared) {
  if (grain_size < 1)
    throw std::domain_error(concat("reduce_sum: grainsize is ", grain_size, ", but must be positive"));
  const auto sum = [&](std::size_t first, std::size_t end, std::ostream* out) {
    const std::vector<T> slice(terms.begin() + first, terms.begin() + end);
    return finished(partial_sum(slice, first, end - 1, out, shared...));
  };
  using result = decltype(sum(0, 0, nullptr));
  if (terms.empty()) return from_var<result>(var());
  if (slices_run_in_place()) return sum(0, terms.size(), messages);

  sliced_work work = work_of_a_user(messages);
  (add_inputs_of(work, shared), ...);
  work.end_inputs();
  const std::size_t count = slice_count(terms.size(), grain_size, work.inputs.size(), true);
  const auto border = [&](std::size_t slice) { return slice * terms.size() / count; };
  for (std::size_t slice = 0; slice < count; ++slice) {
    for (std::size_t i = border(slice); i < border(slice + 1); ++i) add_inputs_of(work, terms[i]);
    work.end_inputs();
  }
  work.run = [&](std::size_t slice, pooled_vector<var>& results) {
    const auto part = [&](std::ostream* out) { return sum(border(slice), border(slice + 1), out); };
    results.push_back(to_var(with_messages(messages, part)));
  };
  return from_var<result>(sum_slices(work));
}

}  // namespace detail

/// The sum of `partial_sum(slice, first, last, messages, shared...)` over at most 256 slices of `terms`, each of about
/// `grain_size` terms or more. `first` and `last` count from 0, and both are in the slice.
template <typename T>
auto reduce_sum(const auto& partial_sum, const std::vector<T>& terms, int grain_size, std::ostream* messages,
                const auto&... shared) {
  return detail::reduce_in_slices(partial_sum, terms, grain_size, messages, detail::shareable(shared)...);
}

template <typename PartialSum, typename T>
auto reduce_sum(const std::vector<T>& terms, int grain_size, std::ostream* messages, const auto&... shared) {
  return reduce_sum(PartialSum(), terms, grain_size, messages, shared...);
}

/// The slices of `reduce_sum` are the same in every run already.
template <typename PartialSum, typename T>
auto reduce_sum_static(const std::vector<T>& terms, int grain_size, std::ostream* messages, const auto&... shared) {
  return reduce_sum(PartialSum(), terms, grain_size, messages, shared...);
}

/// The Eigen vectors `job(shared, own[j], x_r[j], x_i[j], messages)`, one after another.
template <detail::eigen_dense Shared, detail::eigen_dense Own>
auto map_rect(const auto& job, const Shared& shared, const std::vector<Own>& own,
              const std::vector<std::vector<double>>& x_r, const std::vector<std::vector<int>>& x_i,
              std::ostream* messages = nullptr) {
  if (x_r.size() != own.size() || x_i.size() != own.size()) {
    throw std::invalid_argument(detail::concat("map_rect: the three arrays have ", own.size(), ", ", x_r.size(),
                                               " and ", x_i.size(), " jobs; these must match"));
  }
  const auto& common = shared.eval();
  const auto run = [&](std::size_t j, detail::pooled_vector<var>& results, std::ostream* out) {
    const auto part = job(common, own[j], x_r[j], x_i[j], out).eval();
    for (const auto& element : part.reshaped()) results.push_back(detail::to_var(element));
  };

  detail::pooled_vector<var> results;
  if (detail::slices_run_in_place()) {
    for (std::size_t j = 0; j < own.size(); ++j) run(j, results, messages);
  } else {
    detail::sliced_work work = detail::work_of_a_user(messages);
    detail::add_inputs_of(work, common);
    work.end_inputs();
    for (const Own& next : own) {
      detail::add_inputs_of(work, next);
      work.end_inputs();
    }
    work.run = [&](std::size_t j, detail::pooled_vector<var>& part) {
      detail::with_messages(messages, [&](std::ostream* out) { run(j, part, out); });
    };
    results = detail::join_slices(std::move(work));
  }
  using scalar = typename decltype(job(common, own[0], x_r[0], x_i[0], messages))::Scalar;
  Eigen::Matrix<scalar, Eigen::Dynamic, 1> joined(results.size());
  std::transform(results.begin(), results.end(), joined.begin(), detail::from_var<scalar>);
  return joined;
}

/// Stan Math needs `CallId` to tell calls apart on its ranks; here it has no effect.
template <int CallId, typename Job>
auto map_rect(const auto& shared, const auto& own, const std::vector<std::vector<double>>& x_r,
              const std::vector<std::vector<int>>& x_i, std::ostream* messages = nullptr) {
  return map_rect(Job(), shared, own, x_r, x_i, messages);
}

}  // namespace stan_math_like
