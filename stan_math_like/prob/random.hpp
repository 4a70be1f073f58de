// Lazy arrays of random numbers.
//
// An element is a function of the seed, the number of the call and the element's position. So it is computed inside
// whichever kernel uses it, is never stored, and is the same when the reverse pass computes it again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "stan_math_like/rev/elementwise.hpp"

namespace stan_math_like {

/// Each call gives new, independent numbers. The uniform ones are the same on every device, bit for bit.
///
/// At least one parameter is an array, which gives the shape. A continuous draw is a function of its parameters and of
/// noise, and its gradient is that function's.
class counter_rng {
 public:
  explicit counter_rng(std::uint64_t seed);

  /// On the open interval (0, 1).
  matrix_cl<double> std_uniform(std::size_t rows, std::size_t cols = 1);
  matrix_cl<double> std_normal(std::size_t rows, std::size_t cols = 1);

  auto uniform(const operand auto& alpha, const operand auto& beta) { return continuous(kind::uniform, alpha, beta); }
  auto normal(const operand auto& mu, const operand auto& sigma) { return continuous(kind::normal, mu, sigma); }
  auto lognormal(const operand auto& mu, const operand auto& sigma) { return continuous(kind::lognormal, mu, sigma); }
  matrix_cl<int> bernoulli(const operand auto& theta) { return matrix_cl<int>(drawn(kind::bernoulli, theta)); }
  matrix_cl<int> poisson(const operand auto& lambda) { return matrix_cl<int>(drawn(kind::poisson, lambda)); }

 private:
  enum class kind { uniform, normal, lognormal, bernoulli, poisson };

  template <typename... T>
  detail::array drawn(kind which, const T&... parameters) {
    static_assert(detail::has_form<detail::operand_form::matrix, T...>,
                  "one parameter must be an array, to give the shape");
    return drawn_array(which, {detail::lower(parameters)...});
  }

  template <typename... T>
  auto continuous(kind which, const T&... parameters) {
    return detail::typed<detail::real_element<T...>, T...>(drawn(which, parameters...));
  }

  detail::array drawn_array(kind which, std::initializer_list<detail::array> parameters);
  detail::array next(const detail::primitive& row, std::size_t rows, std::size_t cols,
                     std::initializer_list<detail::array> parameters);

  double key_;
  double calls_ = 0;
};

}  // namespace stan_math_like
