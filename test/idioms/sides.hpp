// Runs a test on the host and on the device, and compares arrays with Eigen's matrices.
#pragma once

#include <cstdlib>
#include <optional>

#include "stan_math_like/stan_math_like.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using numbers = matrix_cl<double>;
using variables = var_value<matrix_cl<double>>;

class on_each_side : public testing::TestWithParam<bool> {
 protected:
  on_each_side() {
    if (GetParam()) device_.emplace();
  }

 private:
  std::optional<on_device> device_;
  tape_scope tape_;
};

inline std::string side_name(const testing::TestParamInfo<bool>& side) { return side.param ? "Device" : "Host"; }

/// For tests with many kernels, each of which takes long to build: on the device only under `make test-full`.
inline auto host_or_all_sides() {
  return testing::ValuesIn(std::getenv("STANFUSE_TEST_FULL") != nullptr ? std::vector{false, true}
                                                                        : std::vector{false});
}

inline MatrixXd one_by_one(double x) { return MatrixXd::Constant(1, 1, x); }

/// Whether the shapes agree, and each element to within `tolerance` of the largest or of 1.
inline testing::AssertionResult holds(const numbers& actual, const MatrixXd& expected, double tolerance = 1e-13) {
  const MatrixXd found = from_matrix_cl(actual);
  if (found.rows() == expected.rows() && found.cols() == expected.cols() &&
      ((found - expected).array().abs() <= tolerance * std::max(1.0, expected.lpNorm<Eigen::Infinity>())).all()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "found\n" << found << "\nin place of\n" << expected;
}

}  // namespace stan_math_like::test
