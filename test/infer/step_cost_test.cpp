// The quick forms of a leapfrog step, of reading numbers and of ranking them, each held to its plain definition.
#include "stan_math_like/diagnostics/diagnostics.hpp"
#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/model/draw_maker.hpp"
#include "stan_math_like/samplers/nuts_sampler.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "test/common/allocations.hpp"
#include "test/infer/files.hpp"
#include "test/infer/toy_model.hpp"

namespace stan_math_like::detail::test {
namespace {

using stan_math_like::test::allocations;

TEST(Nuts, ASettledTransitionAndItsRowAllocateNothing) {
  const test_folder folder;
  for (const std::size_t size : {3, 60}) {
    for (const nuts_settings& scheme : {nuts_settings{}, nuts_settings{.metric = metric_kind::dense},
                                        nuts_settings{.adaptation = {.fisher = true, .low_rank = true}}}) {
      data_source data = data_source::from_text(R"({"rho": 0.9})");
      data.set("sd", {size}, std::vector(size, 2.0));
      const toy_model target(data);
      rng random(3);
      nuts_settings settings = scheme;
      settings.max_depth = 4;
      const std::unique_ptr<sampler> moves = make_nuts({target, random, 150, {}}, settings);
      draw_maker values(target, {}, rng(4), {});
      csv_writer file(folder.path("draws.csv"), 8);
      const auto draw = [&] {
        moves->transition();
        file.row({moves->statistics(), values(moves->position())});
      };
      moves->move_to(std::vector(size, 0.1));
      moves->begin();
      for (int i = 0; i < 150; ++i) draw(), moves->learn(i);
      moves->end_warm_up();
      const std::size_t before = allocations;
      for (int i = 0; i < 500; ++i) draw();
      EXPECT_EQ(allocations, before) << size << " parameters";
      EXPECT_GT(before, 0);
    }
  }
}

/// From rest, the step moves by half its square times the inverse metric times the gradient.
TEST(Metric, EachFormTakesTheStepOfItsInverse) {
  rng random(5);
  for (const std::size_t size : {2, 5, 16, 19, 23, 51}) {
    for (const std::size_t rank : {std::size_t{0}, std::size_t{1}, std::size_t{2}, size / 2, size}) {
      std::vector<double> scale(size), mirror(size), diagonal, inverse(size * size);
      double length = 0;
      for (double& x : scale) x = std::exp(8 * random.uniform() - 4), diagonal.push_back(x * x);
      for (double& x : mirror) x = random.uniform() - 0.5, length += x * x;
      // The columns of a reflection are orthonormal.
      const auto u = [&](std::size_t i, std::size_t k) {
        return (i == k ? 1 : 0) - 2 * mirror[i] * mirror[k] / length;
      };
      metric_correction correction;
      for (std::size_t i = 0; i < size; ++i) inverse[i * size + i] = diagonal[i];
      for (std::size_t k = 0; k < rank; ++k) {
        const double variance = correction.variances.emplace_back(std::exp(8 * random.uniform() - 4));
        for (std::size_t i = 0; i < size; ++i) {
          correction.directions.push_back(u(i, k));
          for (std::size_t j = 0; j < size; ++j) {
            inverse[i * size + j] += (variance - 1) * (scale[i] * u(i, k)) * (scale[j] * u(j, k));
          }
        }
      }
      metric corrected(metric_kind::diagonal, size), dense(metric_kind::dense, size);
      corrected.set_correction(correction);
      corrected.set_inverse(diagonal);
      dense.set_inverse(inverse);
      for (const metric* geometry : {&corrected, &dense}) {
        phase_point from(size), to(size);
        for (std::size_t i = 0; i < size; ++i) to.gradient[i] = from.gradient[i] = (random.uniform() - 0.5) / scale[i];
        geometry->begin_trajectory(from);
        geometry->begin_step(from, 2, to);
        double energy = 0;
        for (std::size_t i = 0; i < size; ++i) {
          double moved = 0;
          for (std::size_t j = 0; j < size; ++j) moved += 2 * inverse[i * size + j] * from.gradient[j];
          ASSERT_NEAR(to.position[i], moved, 1e-11 * scale[i]) << size << " parameters, rank " << rank;
          energy += moved * from.gradient[i];
        }
        ASSERT_NEAR(geometry->finish_step(2, to), energy, 1e-11 * energy) << size << " parameters, rank " << rank;
      }
    }
  }
}

TEST(NumberText, APlainNumberReadsAsStrtodReadsIt) {
  const auto read = [](const std::string& text, double& value) {
    const std::string padded = text + ",99999999";
    return read_plain_number(padded.data(), value) == padded.data() + text.size();
  };
  rng random(6);
  double value = 0;
  for (int i = 0; i < 50'000; ++i) {
    const std::uint64_t figures = 1 + random() % 15, whole = 1 + random() % figures;
    std::string text = random() % 2 == 0 ? "-" : "";
    for (std::uint64_t k = 0; k < figures; ++k) text += concat(k == whole ? "." : "", random() % 10);
    ASSERT_TRUE(read(text, value)) << text;
    ASSERT_EQ(std::bit_cast<std::uint64_t>(value), std::bit_cast<std::uint64_t>(std::strtod(text.c_str(), nullptr)));
  }
  for (const char* other : {"", "-", ".5", "1.", "1e5", "1.5E-3", "nan", "1.2.3", "1.2:", "1./", "1.\xb5", "+1",
                            "9007199254740993", "0.1234567890123456789012345678901"}) {
    EXPECT_FALSE(read(other, value)) << other;
  }
}

TEST(Diagnostics, RanksSurviveAnySpreadOfValues) {
  rng random(7);
  std::vector<double> plain(2000);
  for (double& x : plain) x = 2 * random.uniform() - 1;
  const summariser summarise(2, plain.size() / 2, {0, 0.5, 1});
  const variable_summary expected = summarise(plain);
  for (const auto rising : {+[](double x) { return std::exp(300 * x); }, +[](double x) { return 1e-310 * x; },
                            +[](double x) { return 1e9 + x; }, +[](double x) { return x > 0.99 ? x * 1e200 : x; }}) {
    std::vector<double> draws(plain.size());
    std::ranges::transform(plain, draws.begin(), rising);
    const variable_summary found = summarise(draws);
    EXPECT_EQ(found.bulk_ess, expected.bulk_ess);
    std::ranges::sort(draws);
    EXPECT_THAT(found.quantiles,
                testing::Pointwise(testing::DoubleEq(),
                                   {draws.front(), draws[999] + (draws[1000] - draws[999]) / 2, draws.back()}));
  }
  plain[7] = HUGE_VAL, plain[8] = -HUGE_VAL;
  EXPECT_TRUE(std::isfinite(summarise(plain).quantiles[1]));
}

}  // namespace
}  // namespace stan_math_like::detail::test
