// Dense algebra that stays on the device, in both shapes of its kernels, against the host's routines.
#include "stan_math_like/builtins/builders.hpp"
#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/matrix_functions.hpp"
#include "stan_math_like/multivariate.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using two_matrices = std::function<var(const matrix_cl<var>&, const matrix_cl<var>&)>;

matrix_cl<double> seeded_matrix(int rows, int cols, double ridge = 0) {
  rng source(rows + 1000 * cols);
  doubles values = uniforms(source, static_cast<std::size_t>(rows) * cols);
  for (int i = 0; i < std::min(rows, cols); ++i) values[static_cast<std::size_t>(i) * (rows + 1)] += ridge;
  return matrix_of(values, rows, cols);
}

/// Each element has a weight of its own.
var weighed(const matrix_cl<var>& x) { return sum(elt_multiply(seeded_matrix(x.rows(), x.cols()), x)); }

struct value_and_slopes {
  value_and_slopes(const two_matrices& function, const matrix_cl<double>& a, const matrix_cl<double>& b) {
    const tape_scope tape;
    const matrix_cl<var> first = a;
    const matrix_cl<var> second = b;
    const var result = function(first, second);
    result.grad();
    value = result.val();
    by_first = values_of(first.adj());
    by_second = values_of(second.adj());
  }

  double value;
  doubles by_first;
  doubles by_second;
};

class Resident : public testing::TestWithParam<bool> {
 protected:
  /// Returns the launches that the gradient took.
  static std::size_t expect_the_hosts(const two_matrices& function, const matrix_cl<double>& a,
                                      const matrix_cl<double>& b = seeded_matrix(1, 1)) {
    const value_and_slopes expected(function, a, b);
    const on_device device(GetParam());
    const std::size_t before = detail::device_usage_so_far().launches;
    const value_and_slopes found(function, a, b);
    EXPECT_NEAR(found.value, expected.value, 1e-11 * (1 + std::fabs(expected.value)));
    expect_close(found.by_first, expected.by_first, 1e-11);
    expect_close(found.by_second, expected.by_second, 1e-11);
    return detail::device_usage_so_far().launches - before;
  }
};

TEST_P(Resident, ProductsOfEveryOutlineAreTheHosts) {
  const two_matrices product = [](const auto& a, const auto& b) { return weighed(-a * b); };
  for (const auto [rows, inner, cols] : {std::array{65, 70, 129}, {64, 300, 64}, {70, 65, 1}})
    EXPECT_GE(expect_the_hosts(product, seeded_matrix(rows, inner), seeded_matrix(inner, cols)), 3U);
}

TEST_P(Resident, AFactorOfAProductAndItsSolvesAreTheHosts) {
  const two_matrices solved = [](const auto& a, const auto& b) { return weighed(mdivide_left_spd(tcrossprod(a), b)); };
  for (const auto [size, cols] : {std::array{64, 1}, {150, 67}, {330, 9}})
    EXPECT_GE(expect_the_hosts(solved, seeded_matrix(size, size, 20), seeded_matrix(size, cols)), 10U);
}

TEST_P(Resident, AnAdjointRunsOnTheHostWhereItsPlanDoes) {
  const two_matrices moved = [](const auto& a, const auto& b) {
    const matrix_cl<var> solution = mdivide_left_spd(tcrossprod(a), b) * transpose(b);
    const detail::side_scope host(detail::side::host);
    return weighed(solution);
  };
  expect_the_hosts(moved, seeded_matrix(70, 70, 20), seeded_matrix(70, 65));
}

TEST_P(Resident, AFactorThatManySumsUseIsDifferentiatedOnlyAFewTimes) {
  const auto launches_for = [](int uses) {
    const two_matrices repeated = [uses](const auto& a, const auto& /*b*/) {
      const matrix_cl<var> factor = cholesky_decompose(tcrossprod(a));
      var total = 0;
      for (int k = 0; k < uses; ++k) total += var(sum(factor * (k + 1.0)));
      return total;
    };
    return expect_the_hosts(repeated, seeded_matrix(64, 64, 20));
  };
  EXPECT_LE(launches_for(30), launches_for(10) + 20);
}

TEST_P(Resident, CumulativeSumsAreTheHosts) {
  const two_matrices sums = [](const auto& a, const auto& /*b*/) { return weighed(cumulative_sum(a)); };
  EXPECT_GE(expect_the_hosts(sums, seeded_matrix(40001, 1)), 10U);
}

TEST_P(Resident, AMatrixWithNoFactorGetsTheHostsMessage) {
  const on_device device(GetParam());
  const auto message_for = [](int row, int col, double value) {
    doubles values = values_of(tcrossprod(seeded_matrix(70, 70, 20)));
    values[row + 70 * col] = value;
    return message_of<std::domain_error>([&] { cholesky_decompose(matrix_of(values, 70, 70)); });
  };
  EXPECT_THAT(message_for(2, 68, 1e3), testing::HasSubstr("not symmetric: m[3, 69] is 1000"));
  EXPECT_THAT(message_for(68, 2, NAN), testing::HasSubstr("not symmetric"));
  for (const double diagonal : {-1.0, 0.0, HUGE_VAL, std::nan("")}) {
    for (const int i : {0, 63, 69}) EXPECT_THAT(message_for(i, i, diagonal), testing::HasSubstr("positive definite"));
  }
}

TEST_P(Resident, AGaussianProcessSendsNoMatrixEitherWay) {
  constexpr int size = 200;
  const matrix_cl<double> points = as_data(seeded_matrix(1, size));
  const matrix_cl<double> outcomes = as_data(seeded_matrix(size, 1));
  const two_matrices density = [&](const auto& scales, const auto& mean) {
    const auto scale = from_matrix_cl<std::vector<var>>(scales);
    const matrix_cl<var> covariance = detail::lang::add_diag(gp_exp_quad_cov(points, scale[0], scale[1]), scale[2]);
    return multi_normal_cholesky_lpdf(outcomes, mean, cholesky_decompose(covariance));
  };
  const matrix_cl<double> scales = matrix_of({1.3, 0.4, 0.2}, 3, 1);
  expect_the_hosts(density, scales, seeded_matrix(size, 1, 1));

  const on_device device(GetParam());
  const detail::device_usage before = detail::device_usage_so_far();
  const value_and_slopes again(density, scales, seeded_matrix(size, 1, 1));
  EXPECT_LT(detail::device_usage_so_far().bytes_moved - before.bytes_moved, sizeof(double) * size * size / 4);
}

TEST_P(Resident, ANearlySingularCovarianceKeepsItsGradient) {
  constexpr int size = 330;
  doubles along(size);
  for (int i = 0; i < size; ++i) along[i] = 20.0 * i / size;
  const matrix_cl<double> points = as_data(matrix_of(along, 1, size));
  const two_matrices latent = [&](const auto& scales, const auto& weights) {
    const auto scale = from_matrix_cl<std::vector<var>>(scales);
    return weighed(cholesky_decompose(detail::lang::add_diag(gp_exp_quad_cov(points, scale[0], scale[1]), 1e-9)) *
                   weights);
  };
  const matrix_cl<double> scales = matrix_of({1, 2}, 2, 1);
  const value_and_slopes expected(latent, scales, seeded_matrix(size, 1, 1));
  const on_device device(GetParam());
  expect_close(value_and_slopes(latent, scales, seeded_matrix(size, 1, 1)).by_first, expected.by_first, 1e-3);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Resident, testing::Bool());

}  // namespace
}  // namespace stan_math_like::test
