// Data that is too large for a device, and rows that several share. The driver counts the bytes.
#include <CL/cl.h>

#include "stan_math_like/builtins/builders.hpp"
#include "stan_math_like/opencl/device_room.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/runtime/device_notes.hpp"
#include "stan_math_like/schedule/context.hpp"
#include "test/common/new_process.hpp"
#include "test/driver/gradients.hpp"
#include "test/replay/resident_chains.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;

constexpr std::size_t megabyte = std::size_t{1} << 20;

/// Each test has a process of its own, whose devices hold nothing. The parameter makes them pass for GPUs.
class Division : public testing::TestWithParam<bool> {
 protected:
  static constexpr int rows = 70001;
  static constexpr int side = 12;  // So `x` has 6.4 MB.

  static void in_a_new_process(const std::function<void()>& body, const std::string& warning = "") {
    const auto on_its_kind_of_device = [&] {
      mock.device_type = GetParam() ? CL_DEVICE_TYPE_GPU : 0;
      body();
    };
    run_in_a_new_process(on_its_kind_of_device, warning);
  }

  static evaluation_context on_devices(std::size_t cap, const std::string& devices = "0:0") {
    return evaluation_context({.device = device_setting::opencl, .opencl_device = devices, .device_memory = cap});
  }

  struct last_run {
    doubles found;
    std::size_t launches;
    std::size_t arrays_sent;
  };

  /// Runs it until its data has settled, and holds each run to the host's.
  last_run settle(const evaluation_context& context, const function_of_vector& function,
                  std::size_t size = side) const {
    last_run last;
    rng points(7);
    for (int run = 0; run < 4; ++run) {
      const doubles point = uniforms(points, size, 0.1, 0.4);
      const doubles expected = gradient_and_value(function, point);
      const context_scope entered(context);
      const detail::device_usage& usage = detail::device_usage_so_far() = {};
      last = {gradient_and_value(function, point), usage.launches, usage.data_uploads};
      expect_close(last.found, expected, 1e-11);
    }
    return last;
  }

  matrix_cl<double> new_matrix() { return as_data(matrix_of(uniforms(source, std::size_t{rows} * side), rows, side)); }
  function_of_vector regression_on(const matrix_cl<double>& matrix) const {
    return
        [this, matrix](const auto& theta) { return sum(log1p_exp(matrix * theta + gather(exp(theta), groups)) - y); };
  }

  rng source{6};
  const matrix_cl<double> y = as_data(to_matrix_cl(uniforms(source, rows)));
  const matrix_cl<int> groups = as_data(to_matrix_cl(indices_up_to(source, rows, side)));
  const function_of_vector regression = regression_on(new_matrix());
};

TEST_P(Division, WhatFitsUnderTheCapStaysOnTheDeviceAndTheHostSweepsTheRest) {
  in_a_new_process([&] {
    const last_run last = settle(on_devices(4 * megabyte), regression);
    EXPECT_GE(last.launches, 2U);
    EXPECT_EQ(last.arrays_sent, 0U);
    EXPECT_GT(mock.bytes_held[0], 3 * megabyte / 2);
    EXPECT_LE(mock.most_bytes_held, 4 * megabyte);
    EXPECT_EQ(detail::device_bytes_held(), mock.bytes_held[0]);
  });
}

TEST_P(Division, TheDevicesOwnLimitsHoldToo) {
  in_a_new_process([&] {
    mock.memory = 6 * megabyte;
    mock.largest_buffer = megabyte / 2;
    EXPECT_GE(settle(on_devices(0), regression).launches, 6U);
    EXPECT_LE(mock.most_bytes_held, 6 * megabyte);
  });
}

TEST_P(Division, WhatFindsTheRoomTakenIsStreamedAndGivesTheSameBits) {
  in_a_new_process([&] {
    const evaluation_context context = on_devices(4 * megabyte);
    last_run streamed;
    on_a_new_thread([&] {
      const function_of_vector other = regression_on(new_matrix());
      settle(context, other);
      streamed = settle(context, regression);
    });
    EXPECT_GT(streamed.arrays_sent, 0U);
    EXPECT_LE(mock.most_bytes_held, 4 * megabyte);
    const last_run kept = settle(context, regression);
    EXPECT_EQ(kept.arrays_sent, 0U);
    EXPECT_EQ(kept.found, streamed.found);
  });
}

TEST_P(Division, ChainsShareTheirPartsAndAgreeBitForBit) {
  in_a_new_process([&] {
    const evaluation_context context = on_devices(4 * megabyte);
    std::array<doubles, 6> found;
    {
      std::vector<std::jthread> chains;
      chains.reserve(found.size());
      for (doubles& own : found) chains.emplace_back([&] { own = settle(context, regression).found; });
    }
    EXPECT_THAT(found, testing::Each(found[0]));
    EXPECT_LE(mock.most_bytes_held, 4 * megabyte);
  });
}

TEST_P(Division, EveryKindOfAccessAndTotalIsCut) {
  doubles with_nan = uniforms(source, std::size_t{rows} * 3);
  doubles mask(rows, 1);
  with_nan[rows - 5] = NAN;  // So the matrix is not put in blocks.
  mask[rows - 5] = 0;
  const matrix_cl<double> plain = as_data(matrix_of(with_nan, rows, 3));
  const matrix_cl<double> is_used = as_data(to_matrix_cl(mask));
  const function_of_vector masked = [&](const auto& theta) {
    return sum(exp(select(is_used > 0.0, plain * theta, 0.0)));
  };
  const function_of_vector long_parameters = [&](const auto& theta) {
    const matrix_cl<var> stored = exp(elt_multiply(reverse(theta), y)).eval();
    return dot_product(head(stored, rows - 1), tail(theta, rows - 1)) + max(stored + y) + prod(1 + 1e-5 * stored) +
           dot_product(transpose(to_matrix(head(theta, 70000), 280, 250)), to_matrix(head(y, 70000), 250, 280));
  };
  in_a_new_process([&] {
    EXPECT_GE(settle(on_devices(2 * megabyte), masked, 3).launches, 2U);
    EXPECT_GE(settle(on_devices(4 * megabyte), long_parameters, rows).launches, 4U);
    EXPECT_LE(mock.most_bytes_held, 4 * megabyte);
  });
}

TEST_P(Division, TwoDevicesShareTheRowsWhenToldToOrWhenOneIsTooSmall) {
  in_a_new_process([&] {
    const last_run shared = settle(on_devices(0, "0:0+0:1"), regression);
    EXPECT_NEAR(mock.bytes_held[0], mock.bytes_held[1], 100000);
    EXPECT_THAT(mock.bytes_held[0].load(), testing::AllOf(testing::Gt(3 * megabyte), testing::Lt(5 * megabyte)));
    EXPECT_EQ(settle(on_devices(0, "0:1+0:0"), regression).found, shared.found);
  });
  in_a_new_process([&] {
    settle(on_devices(4 * megabyte, "0:0,0:1"), regression);
    EXPECT_GT(std::min(mock.bytes_held[0].load(), mock.bytes_held[1].load()), 3 * megabyte / 2);
    EXPECT_LE(mock.most_bytes_held, 4 * megabyte);
  });
}

TEST_P(Division, ACommandThatFailsInAnyPieceLeavesTheWorkToTheHost) {
  in_a_new_process(
      [&] {
        const doubles point = uniforms(source, side, 0.1, 0.4);
        const doubles expected = gradient_and_value(regression, point);
        const context_scope entered(evaluation_context({.opencl_device = "0:0+0:1", .device_memory = 2 * megabyte}));
        for (long command = -3; command < 12; ++command) {
          detail::device_notes notes;
          const detail::side_scope there({detail::side::device, detail::own_device(0), &notes});
          mock.commands_to_failure = command;
          expect_close(gradient_and_value(regression, point), expected, 1e-11);
          EXPECT_EQ(notes.failed, command > 0) << command;
        }
      },
      "stanfuse: the OpenCL device failed [^\n]*\n");
}

TEST_P(Division, WhatCannotBeCutRunsOnTheHostEvenUnderOpencl) {
  const matrix_cl<double> square = matrix_of(uniforms(source, 300 * 300), 300, 300);
  const function_of_vector product = [&](const auto& theta) { return sum((sum(theta) * square) * square); };
  in_a_new_process([&] { EXPECT_EQ(settle(on_devices(1), regression).launches, 0U); });
  in_a_new_process(
      [&] {
        settle(on_devices(megabyte), product);
        EXPECT_LE(mock.most_bytes_held, megabyte);
      },
      "stanfuse: an array of 704 KB is too big for [^\n]*; running on the host\n");
}

TEST_P(Division, AFoldedLoopOrAResidentChainThatFindsNoRoomRunsOnTheHost) {
  const std::string warning = "stanfuse: an array of [^\n]* is too big for [^\n]*; running on the host\n";
  in_a_new_process(
      [&] {
        const auto loops = model_of(
            "int at = 0; for (n in 1:400) { real h = z[1 + n % 40]; "
            "for (t in 1:30) { at = at % N + 1; h = tanh(a * h + y[at]); } target += h; }");
        const doubles point = uniforms(source, loops->dimension());
        const doubles expected = density_at(*loops, point);
        const context_scope entered(on_devices(20000));
        for (int run = 0; run < 2; ++run) expect_close(density_at(*loops, point), expected, 1e-11);
        EXPECT_EQ(report_of(*loops).folded_loops, 1);
      },
      warning);
  in_a_new_process(
      [&] {
        const auto effects = varying_effects(30);
        const chain_plan plan{.step_size = 0.1, .before = [&](int n, auto&... /*chain*/) {
                                if (n == 0) settle(on_devices(0), regression);  // Takes more than the chain's cap.
                              }};
        const evaluation_settings capped{
            .device = device_setting::opencl, .resident_chains = switch_setting::on, .device_memory = megabyte};
        expect_the_same_chain(follow(*effects, capped, plan), follow(*effects, all_on_host, {0.1}));
      },
      warning);
}

INSTANTIATE_TEST_SUITE_P(Shapes, Division, testing::Bool());

TEST(NamedDevices, CommasAndPlusSignsDoNotMix) {
  const context_scope entered(evaluation_context({.opencl_device = "0:0+0:1,0:0"}));
  EXPECT_THAT(message_of<detail::device_error>([] { detail::device_kinds(); }), HasSubstr("not both"));
}

}  // namespace
}  // namespace stan_math_like::test
