// The host's results, under drivers that keep to the specification and to no more.
#include <CL/cl.h>

#include <thread>

#include "stan_math_like/fun/functions.hpp"
#include "stan_math_like/fun/matrix_functions.hpp"
#include "stan_math_like/opencl/device_list.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "test/common/gradient.hpp"
#include "test/common/new_process.hpp"
#include "test/driver/mock_driver.hpp"

namespace stan_math_like::test {
namespace {

class Driver : public testing::Test {
 protected:
  static constexpr int rows = 1500;
  static constexpr int side = 64;

  /// On a new thread, whose stages and limits are its own. Returns the largest work-group.
  std::size_t expect_the_hosts(const function_of_vector& function, bool gpu_shape) {
    const doubles point = uniforms(source, side, 0.1, 0.4);
    const doubles expected = gradient_and_value(function, point);
    mock.largest_group_launched = 0;
    std::jthread([&] {
      const on_device device(gpu_shape);
      expect_close(gradient_and_value(function, point), expected, 1e-10);
    }).join();
    return mock.largest_group_launched;
  }

  /// Each command of a gradient fails in its turn, at a new point.
  void expect_every_failure_to_be_met(const function_of_vector& function) {
    long command = 0;
    do {
      const doubles point = uniforms(source, side, 0.1, 0.4);
      const doubles expected = gradient_and_value(function, point);
      detail::device_notes notes;
      const detail::side_scope there({detail::side::device, detail::own_device(0), &notes});
      mock.commands_to_failure = command++;  // The first run fails nowhere, and leaves results that could be reused.
      expect_close(gradient_and_value(function, point), expected, 1e-10);
      EXPECT_EQ(notes.failed, command > 1 && mock.commands_to_failure <= 0) << "command " << command - 1;
    } while (mock.commands_to_failure <= 0);
    mock.commands_to_failure = -1;
    EXPECT_GT(command, 4);
  }

  rng source{4};
  const matrix_cl<double> x = as_data(matrix_of(uniforms(source, std::size_t{rows} * side), rows, side));
  const matrix_cl<int> groups = as_data(to_matrix_cl(indices_up_to(source, rows, side)));
  const matrix_cl<double> square = matrix_of(uniforms(source, std::size_t{side} * side), side, side);
  /// Teams share its product, and its scatter needs the second kernel.
  const function_of_vector sweep = [this](const auto& theta) {
    return sum(exp(x * theta / side + gather(theta, groups)));
  };
  const function_of_vector algebra = [this](const auto& theta) { return sum((sum(theta) * square) * square); };
};

TEST_F(Driver, ACommandThatFailsAfterItWasAcceptedLeavesTheWorkToTheHost) {
  expect_every_failure_to_be_met(sweep);
  expect_every_failure_to_be_met(algebra);
}

TEST_F(Driver, AGpuThatIsAlsoTheDefaultDeviceIsAGpuAndItsFailuresAreMet) {
  run_in_a_new_process([&] {
    mock.device_type = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT;
    EXPECT_TRUE(detail::chosen_device().gpu);
    EXPECT_EQ(expect_the_hosts(sweep, false), 256U);
    expect_every_failure_to_be_met(sweep);
  });
}

TEST_F(Driver, ACpuThatIsAlsoTheDefaultDeviceSharesTheHostsMemory) {
  run_in_a_new_process([&] {
    mock.device_type = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT;
    const on_device device;
    gradient_and_value(sweep, uniforms(source, side));
    EXPECT_LT(detail::device_usage_so_far().bytes_moved, x.size());
  });
}

TEST_F(Driver, GroupsFitTheDevicesLimit) {
  run_in_a_new_process([&] {
    mock.device_limit = 100;
    EXPECT_EQ(expect_the_hosts(sweep, true), 64U);
    EXPECT_EQ(expect_the_hosts(algebra, true), 64U);
  });
}

TEST_F(Driver, GroupsFitEachKernelsLimit) {
  mock.kernel_limit = 40;
  EXPECT_EQ(expect_the_hosts(sweep, true), 32U);
  EXPECT_EQ(expect_the_hosts(algebra, false), 1U);
  mock.kernel_limit = 8;
  EXPECT_EQ(expect_the_hosts(sweep, true), 1U);
  std::jthread([&] {
    const on_device device;
    detail::this_thread.hides_doubles = true;
    EXPECT_EQ(sum(to_matrix_cl(std::vector(40000, 0.5F)) + 1.0F), 60000);
  }).join();
  EXPECT_EQ(mock.largest_group_launched, 1U);
  mock.kernel_limit = 1024;
}

}  // namespace
}  // namespace stan_math_like::test
