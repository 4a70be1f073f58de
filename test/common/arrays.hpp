// Small helpers for tests of arrays.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "stan_math_like/fun/reductions.hpp"
#include "stan_math_like/fun/views.hpp"
#include "stan_math_like/opencl/device_stage.hpp"
#include "stan_math_like/runtime/device_status.hpp"
#include "stan_math_like/runtime/placement.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like::test {

using doubles = std::vector<double>;

inline doubles values_of(const matrix_cl<double>& x) { return from_matrix_cl<doubles>(x); }

inline doubles uniforms(rng& source, std::size_t count, double least = -1, double greatest = 1) {
  doubles values(count);
  for (double& x : values) x = least + (greatest - least) * source.uniform();
  return values;
}

inline std::vector<int> indices_up_to(rng& source, std::size_t count, int greatest) {
  std::vector<int> values(count);
  for (int& x : values) x = 1 + static_cast<int>(source() % greatest);
  return values;
}

inline matrix_cl<double> matrix_of(const doubles& values, int rows, int cols) {
  return to_matrix(to_matrix_cl(values), rows, cols).eval();
}

/// Each element to within `tolerance` of the largest.
inline void expect_close(const doubles& actual, const doubles& expected, double tolerance = 1e-12) {
  double scale = 1e-300;
  for (const double x : expected) scale = std::max(scale, std::fabs(x));
  EXPECT_THAT(actual, testing::Pointwise(testing::DoubleNear(tolerance * scale), expected));
}

/// The message of the `Error` that `body` throws.
template <typename Error>
std::string message_of(auto body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// While one lives, arrays run on the device. A fall back to the host fails the test.
class on_device {
 public:
  explicit on_device(bool gpu_shape = false) { detail::this_thread.forces_gpu_shape = gpu_shape; }
  ~on_device() {
    detail::this_thread.forces_gpu_shape = false;
    EXPECT_TRUE(detail::device_is_usable());
  }
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;

 private:
  detail::side_scope side_{detail::side::device};
};

}  // namespace stan_math_like::test
