// A batch's totals that come through a mailbox, with POCL's buffers standing in for NVIDIA's.
#include "test/batch/programs.hpp"
#include "test/driver/mock_driver.hpp"

namespace stan_math_like::test {
namespace {

TEST(BatchMailbox, NeedsNoEventAndNoReadBackAndFindsALostCommand) {
  mock.offers_host_buffers = true;
  for (const std::string& body : {logistic_body, std::string("y ~ student_t(4, X * b + u[group], exp(s));")}) {
    SCOPED_TRACE(body);
    const std::unique_ptr<model> target = regression_with(body);
    const detail::scoped_value shape(detail::this_thread.forces_gpu_shape, true);
    const context_scope entered(evaluation_context({.device = device_setting::opencl}));
    const auto holds_for = [&](std::size_t count) {
      batch points(*target, count, count);
      detail::device_usage_so_far() = {};
      mock.events_made = 0;
      points.run(*target);
      const std::array<std::size_t, 2> costs{detail::device_usage_so_far().read_backs, mock.events_made};
      for (std::size_t k = 0; k < count; ++k)
        expect_close(points.result(k), on_the_tape(*target, points.points[k]), 1e-11);
      return costs;
    };
    holds_for(19);
    EXPECT_THAT(holds_for(18), testing::ElementsAre(0, 0));
    EXPECT_THAT(holds_for(3), testing::ElementsAre(0, 0));
    mock.commands_to_failure = 2;  // The sweep, after which the last run's partial results are still in place.
    EXPECT_GT(holds_for(5)[1], 0U);
    mock.commands_to_failure = -1;
  }
  mock.offers_host_buffers = false;
}

}  // namespace
}  // namespace stan_math_like::test
