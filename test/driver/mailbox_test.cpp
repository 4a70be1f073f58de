// Totals that a kernel writes straight to the host's memory, with POCL's buffers standing in for NVIDIA's.
#include "stan_math_like/runtime/device_notes.hpp"
#include "test/driver/gradients.hpp"

namespace stan_math_like::test {
namespace {

class Mailbox : public testing::Test {
 protected:
  static constexpr int rows = 6000;
  static constexpr int side = 70;

  Mailbox() { mock.offers_host_buffers = true; }
  ~Mailbox() override {
    mock.offers_host_buffers = false;
    mock.grants_host_buffers = true;
  }

  /// The launches, uploads, read-backs and events of a gradient that is not the first.
  std::array<std::size_t, 4> commands_of(const function_of_vector& function) {
    std::array<std::size_t, 4> counts{};
    on_a_new_thread([&] {
      for (int run = 0; run < 3; ++run) {
        const doubles point = uniforms(source, side, 0.1, 0.4);
        const doubles expected = gradient_and_value(function, point);
        const on_device device(true);
        const detail::device_usage& usage = detail::device_usage_so_far() = {};
        mock.events_made = 0;
        expect_close(gradient_and_value(function, point), expected);
        counts = {usage.launches, usage.uploads, usage.read_backs, mock.events_made};
      }
    });
    return counts;
  }

  rng source{5};
  const matrix_cl<double> x = as_data(matrix_of(uniforms(source, std::size_t{rows} * side), rows, side));
  const matrix_cl<double> y = as_data(to_matrix_cl(uniforms(source, rows)));
  const matrix_cl<int> groups = as_data(to_matrix_cl(indices_up_to(source, rows, side)));
  const function_of_vector few_totals = [this](const auto& theta) { return sum(exp(sum(theta) / side * y)); };
  const function_of_vector many_totals = [this](const auto& theta) { return sum(exp(x * theta / side)); };
  const function_of_vector grouped = [this](const auto& theta) { return sum(exp(y + gather(theta, groups))); };
};

TEST_F(Mailbox, AGradientIsItsLaunchesAlone) {
  EXPECT_THAT(commands_of(few_totals), testing::ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(commands_of(many_totals), testing::ElementsAre(2, 0, 0, 0));
}

TEST_F(Mailbox, ProductsReadTheirCoefficientsFromTheParameters) {
  const matrix_cl<double> narrow = as_data(matrix_of(uniforms(source, std::size_t{rows} * 10), rows, 10));
  const function_of_vector two_products = [&](const auto& theta) {
    return sum(exp(narrow * segment(theta, 4, 10)) - square(narrow * tail(theta, 10)));
  };
  EXPECT_EQ(commands_of(two_products)[1], 0U);
  EXPECT_THAT(mock.last_sweep,
              testing::ContainsRegex("by0 = packed \\+ [0-9]+;\\s+const double\\* const by1 = packed"));
}

TEST_F(Mailbox, ArgumentsThatRowsPickFromAreUploaded) {
  EXPECT_THAT(commands_of(grouped), testing::ElementsAre(2, 1, 0, 0));
}

TEST_F(Mailbox, WithoutItsBufferTheTotalsAreReadBack) {
  mock.grants_host_buffers = false;
  EXPECT_THAT(commands_of(few_totals), testing::ElementsAre(1, 0, 1, 2));
  EXPECT_THAT(commands_of(grouped), testing::ElementsAre(2, 1, 1, 4));
}

TEST_F(Mailbox, ANanArrivesLikeAnyTotal) {
  on_a_new_thread([&] {
    const on_device device(true);
    for (int run = 0; run < 2; ++run)
      EXPECT_TRUE(std::isnan(gradient_and_value(few_totals, doubles(side, NAN)).back()));
  });
}

TEST_F(Mailbox, ALostCommandIsFoundWithoutItsEvent) {
  on_a_new_thread([&] {
    detail::this_thread.forces_gpu_shape = true;
    for (const long command : {0, 0, 1, 2, 3}) {  // The upload, the sweep and the second kernel.
      const doubles point = uniforms(source, side, 0.1, 0.4);
      const doubles expected = gradient_and_value(grouped, point);
      detail::device_notes notes;
      const detail::side_scope there({detail::side::device, detail::own_device(0), &notes});
      mock.commands_to_failure = command;
      expect_close(gradient_and_value(grouped, point), expected);
      EXPECT_EQ(notes.cause.ends_with("(its results did not arrive)"), command > 0) << command;
    }
    mock.commands_to_failure = -1;
  });
}

}  // namespace
}  // namespace stan_math_like::test
