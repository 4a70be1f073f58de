// A resident chain under a driver that fails, or allows small groups.
#include "test/driver/mock_driver.hpp"
#include "test/replay/resident_chains.hpp"

namespace stan_math_like::test {
namespace {

TEST(ResidentFailure, AtAnyCommandTheChainGoesOnAsTheHostsWould) {
  const auto target = varying_effects(30);
  const chain_plan sound{.step_size = 0.1, .max_depth = 2};
  const chain_trace wanted = follow(*target, all_on_host, sound);
  chain_plan failing = sound;
  long command = 0;
  for (bool has_failed = true; has_failed;) {
    ++command;
    failing.before = [&](int n, auto&... /*chain*/) {
      if (n == 2) has_failed = mock.commands_to_failure <= 0;
      mock.commands_to_failure = n == 1 ? command : -1;
    };
    testing::internal::CaptureStderr();
    const chain_trace found = follow(*target, resident, failing);
    EXPECT_EQ(testing::internal::GetCapturedStderr().ends_with("running on the host\n"), has_failed);
    expect_the_same_chain(found, wanted);
    EXPECT_EQ(found.launches[2] == 0, has_failed) << "command " << command;
  }
  EXPECT_GT(command, 20);
}

TEST(ResidentFailure, OnAForcedDeviceItIsAnError) {
  const chain_plan plan{.step_size = 0.1,
                        .before = [](int n, auto&... /*chain*/) { mock.commands_to_failure = n == 1 ? 9 : -1; }};
  const evaluation_settings forced{.device = device_setting::opencl, .resident_chains = switch_setting::on};
  EXPECT_THAT(message_of<std::runtime_error>([&] { follow(*varying_effects(30), forced, plan); }),
              testing::HasSubstr("is opencl, but the OpenCL device failed"));
  mock.commands_to_failure = -1;
}

TEST(ResidentFailure, GroupsFitEachKernelsLimit) {
  const auto target = varying_effects(30);
  const detail::scoped_value shape(detail::this_thread.forces_gpu_shape, true);
  mock.kernel_limit = 40;
  mock.largest_group_launched = 0;
  expect_the_same_chain(follow(*target, resident, {0.1}), follow(*target, all_on_host, {0.1}));
  EXPECT_EQ(mock.largest_group_launched, 32U);
  mock.kernel_limit = 1024;
}

}  // namespace
}  // namespace stan_math_like::test
