// The distributions of vectors and matrices for C++ programs, with Stan Math's names, order of arguments and types of
// draws. Each is a call of the function that Stan programs use. doc/linear-algebra.md describes them.
#pragma once

#include <string_view>
#include <vector>

#include "stan_math_like/builtins/multivariate.hpp"
#include "stan_math_like/builtins/multivariate_operands.hpp"
#include "stan_math_like/eigen.hpp"
#include "stan_math_like/fun/matrix_functions.hpp"
#include "stan_math_like/prob/family.hpp"

namespace stan_math_like {
namespace detail {

template <typename T>
struct one_vector_of {
  using type = T;
};
template <dense_argument T>
struct one_vector_of<std::vector<T>> {
  using type = T;
};
template <typename T>
using one_vector = typename one_vector_of<T>::type;

/// One vector, or a std::vector of them.
template <typename T>
concept vectors_argument = dense_argument<one_vector<T>>;
template <typename T>
concept counts_argument = dense_argument<T> && has_element<int, T>;
template <typename T>
concept real_argument = operand<T> &&(scalar_argument<T> || has_form<operand_form::lazy_scalar, T>);

template <vectors_argument T>
lang::tensor stan_vectors(std::string_view function, const T& x) {
  if constexpr (dense_argument<T>) {
    return lang::vector_operand(function, lower(x));
  } else {
    std::vector<array> vectors;
    vectors.reserve(x.size());
    for (const auto& one : x) vectors.push_back(lower(one));
    return lang::vectors_operand(function, vectors);
  }
}

/// The same for a density, where a `matrix_cl` of several rows and columns holds one vector in each column.
template <vectors_argument T>
lang::tensor stan_columns(std::string_view function, const T& x) {
  if constexpr (array_operand<T> && graph_handle<T>) {
    const int rows = static_cast<int>(x.type().flat_rows()), cols = static_cast<int>(x.type().flat_cols());
    if (rows > 1 && cols > 1) return {{lang::base::vector, {cols, rows}}, x.eval().graph()};
  }
  return stan_vectors(function, x);
}

lang::tensor stan_matrix(const dense_argument auto& x) { return lang::matrix_operand(lower(x)); }

template <real_argument T>
lang::real stan_real(const T& x) {
  if constexpr (scalar_argument<T>) {
    return to_var(x);
  } else {
    return evaluate(lower(x));
  }
}

/// `density` of `arguments`, which came from operands of types `T`.
template <bool Propto, typename... T>
auto typed_density(auto density, const auto&... arguments) {
  return from_var<real_element<one_vector<T>...>>(density(kept_by<Propto, one_vector<T>...>, arguments...));
}

/// `draw` as a vector, or as several if the location, of type `Location`, holds several.
template <typename Location>
auto drawn_vectors(const lang::tensor& draw) {
  if constexpr (dense_argument<Location>) {
    return Eigen::VectorXd(Eigen::Map<const Eigen::VectorXd>(draw.values(), draw.rows()));
  } else {
    std::vector<Eigen::VectorXd> vectors(draw.dim(0));
    for (std::size_t n = 0; n < vectors.size(); ++n) {
      vectors[n] = Eigen::Map<const Eigen::VectorXd>(draw.values() + n * draw.rows(), draw.rows());
    }
    return vectors;
  }
}

inline Eigen::MatrixXd drawn_matrix(const lang::tensor& draw) {
  return Eigen::Map<const Eigen::MatrixXd>(draw.values(), draw.rows(), draw.cols());
}
inline std::vector<int> drawn_counts(const lang::tensor& draw) {
  return {draw.values(), draw.values() + draw.length()};
}

}  // namespace detail

// These only paste names together, for each group of distributions that take the same arguments.
#define STANFUSE_NORMAL(name)                                                                                       \
  template <bool Propto = false, detail::vectors_argument Y, detail::vectors_argument Mu,                           \
            detail::dense_argument Spread>                                                                          \
  auto name##_lpdf(const Y& y, const Mu& mu, const Spread& spread) {                                                \
    return detail::typed_density<Propto, Y, Mu, Spread>(                                                            \
        detail::lang::name##_lpdf, detail::stan_columns(#name "_lpdf", y), detail::stan_columns(#name "_lpdf", mu), \
        detail::stan_matrix(spread));                                                                               \
  }                                                                                                                 \
  template <detail::vectors_argument Mu>                                                                            \
  auto name##_rng(const Mu& mu, const detail::dense_argument auto& spread, rng& source) {                           \
    return detail::drawn_vectors<Mu>(                                                                               \
        detail::lang::name##_rng(source, detail::stan_vectors(#name "_rng", mu), detail::stan_matrix(spread)));     \
  }

STANFUSE_NORMAL(multi_normal)
STANFUSE_NORMAL(multi_normal_cholesky)
STANFUSE_NORMAL(multi_normal_prec)
#undef STANFUSE_NORMAL

#define STANFUSE_STUDENT(name)                                                                                      \
  template <bool Propto = false, detail::vectors_argument Y, detail::real_argument Nu, detail::vectors_argument Mu, \
            detail::dense_argument Scale>                                                                           \
  auto name##_lpdf(const Y& y, const Nu& nu, const Mu& mu, const Scale& scale) {                                    \
    return detail::typed_density<Propto, Y, Nu, Mu, Scale>(                                                         \
        detail::lang::name##_lpdf, detail::stan_columns(#name "_lpdf", y), detail::stan_real(nu),                   \
        detail::stan_columns(#name "_lpdf", mu), detail::stan_matrix(scale));                                       \
  }                                                                                                                 \
  template <detail::vectors_argument Mu>                                                                            \
  auto name##_rng(double nu, const Mu& mu, const detail::dense_argument auto& scale, rng& source) {                 \
    return detail::drawn_vectors<Mu>(                                                                               \
        detail::lang::name##_rng(source, nu, detail::stan_vectors(#name "_rng", mu), detail::stan_matrix(scale)));  \
  }

STANFUSE_STUDENT(multi_student_t)
STANFUSE_STUDENT(multi_student_t_cholesky)
#undef STANFUSE_STUDENT

#define STANFUSE_COUNTS(name)                                                                            \
  template <bool Propto = false, detail::counts_argument Counts, detail::dense_argument Weights>         \
  auto name##_lpmf(const Counts& counts, const Weights& weights) {                                       \
    return detail::typed_density<Propto, Counts, Weights>(detail::lang::name##_lpmf,                     \
                                                          detail::stan_vectors(#name "_lpmf", counts),   \
                                                          detail::stan_vectors(#name "_lpmf", weights)); \
  }                                                                                                      \
  std::vector<int> name##_rng(const detail::dense_argument auto& weights, int trials, rng& source) {     \
    return detail::drawn_counts(                                                                         \
        detail::lang::name##_rng(source, detail::stan_vectors(#name "_rng", weights), trials));          \
  }

STANFUSE_COUNTS(multinomial)
STANFUSE_COUNTS(multinomial_logit)
STANFUSE_COUNTS(dirichlet_multinomial)
#undef STANFUSE_COUNTS

#define STANFUSE_LKJ(name)                                                                          \
  template <bool Propto = false, detail::dense_argument Y, detail::real_argument Eta>               \
  auto name##_lpdf(const Y& y, const Eta& eta) {                                                    \
    return detail::typed_density<Propto, Y, Eta>(detail::lang::name##_lpdf, detail::stan_matrix(y), \
                                                 detail::stan_real(eta));                           \
  }                                                                                                 \
  inline Eigen::MatrixXd name##_rng(int size, double eta, rng& source) {                            \
    return detail::drawn_matrix(detail::lang::name##_rng(source, size, eta));                       \
  }

STANFUSE_LKJ(lkj_corr)
STANFUSE_LKJ(lkj_corr_cholesky)
#undef STANFUSE_LKJ

#define STANFUSE_WISHART(name)                                                                                     \
  template <bool Propto = false, detail::dense_argument Y, detail::real_argument Nu, detail::dense_argument Scale> \
  auto name##_lpdf(const Y& y, const Nu& nu, const Scale& scale) {                                                 \
    return detail::typed_density<Propto, Y, Nu, Scale>(detail::lang::name##_lpdf, detail::stan_matrix(y),          \
                                                       detail::stan_real(nu), detail::stan_matrix(scale));         \
  }                                                                                                                \
  Eigen::MatrixXd name##_rng(double nu, const detail::dense_argument auto& scale, rng& source) {                   \
    return detail::drawn_matrix(detail::lang::name##_rng(source, nu, detail::stan_matrix(scale)));                 \
  }

STANFUSE_WISHART(wishart)
STANFUSE_WISHART(wishart_cholesky)
STANFUSE_WISHART(inv_wishart)
STANFUSE_WISHART(inv_wishart_cholesky)
#undef STANFUSE_WISHART

template <bool Propto = false, detail::vectors_argument Theta, detail::vectors_argument Alpha>
auto dirichlet_lpdf(const Theta& theta, const Alpha& alpha) {
  return detail::typed_density<Propto, Theta, Alpha>(detail::lang::dirichlet_lpdf,
                                                     detail::stan_columns("dirichlet_lpdf", theta),
                                                     detail::stan_columns("dirichlet_lpdf", alpha));
}
template <detail::dense_argument Alpha>
Eigen::VectorXd dirichlet_rng(const Alpha& alpha, rng& source) {
  return detail::drawn_vectors<Alpha>(
      detail::lang::dirichlet_rng(source, detail::stan_vectors("dirichlet_rng", alpha)));
}

}  // namespace stan_math_like
