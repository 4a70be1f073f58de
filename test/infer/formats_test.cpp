// The files that go out: numbers, Stan CSV, and the summaries of draws.
#include <sys/resource.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <random>

#include "stan_math_like/diagnostics/diagnostics.hpp"
#include "stan_math_like/draws/csv_writer.hpp"
#include "stan_math_like/draws/draw_reader.hpp"
#include "stan_math_like/support/number_text.hpp"
#include "stan_math_like/support/rng.hpp"
#include "stan_math_like/support/text.hpp"
#include "test/infer/files.hpp"

namespace stan_math_like::detail::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using numbers = std::vector<double>;

TEST(NumberText, MatchesPrintf) {
  rng random(2);
  numbers values{0.5,   0.125, 2.5,        0.0001, 0.00009999999999, 9.9999999999,
                 0.001, 0.01,  99999999.5, 1e300,  5e-324,           HUGE_VAL};
  while (values.size() < 20'000) {
    const double value = std::pow(10.0, 20 * random.uniform() - 7);
    values.insert(values.end(), {value, -value, (std::floor(1e4 * random.uniform()) + 0.5) / 1000});
  }
  for (const double value : values) {
    for (const int digits : {1, 2, 4, 6, 8, 12, 17, 18}) {
      std::array<char, 64> expected{};
      std::snprintf(expected.data(), expected.size(), "%.*g", digits, value);
      ASSERT_EQ(number_text(value, digits), expected.data());
    }
  }
  EXPECT_EQ(number_text(2147483647, 6), "2147483647");
  EXPECT_EQ(number_text(-std::nan(""), 6), "nan");
}

TEST(CsvWriter, AFullDiskIsAnErrorAndLeavesWholeRows) {
  const test_folder folder;
  const auto fill = [&] {
    finish_writes_before_stopping();
    const rlimit limit{1000, 1000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    std::fputs(failure_of([&] {
                 csv_writer file(folder.path("out.csv"), 8);
                 for (int i = 0; i < 500; ++i) file.row({numbers{1.5, 22}});
                 file.close();
               }).c_str(),
               stderr);
    std::_Exit(1);
  };
  EXPECT_EXIT(fill(), testing::ExitedWithCode(1), "cannot write .*out.csv");
  EXPECT_EQ(folder.read("out.csv").size(), 1000 / 7 * 7);
}

TEST(CsvWriter, TextStaysInItsCommentOrField) {
  const test_folder folder;
  csv_writer(folder.path("out.csv"), 8).comment("file = a\nb\rc");
  EXPECT_EQ(folder.read("out.csv"), "# file = a\n# b\n# c\n");
  EXPECT_EQ(csv_field("a,\"b\""), R"("a,""b""")");
}

TEST(DrawReader, LeavesOutTheWarmUpAndALineCutShort) {
  const test_folder folder;
  const std::string head =
      "# num_warmup = 3\n#  save_warmup = true\n# thin = 2 (Default)\nlp__,a\r\n0,0\n0,0\n# Step size = 1\n";
  const chain_draws chain = read_draws(folder.write("a.csv", head + "-1,inf\r\n-2,4\n-3,5"));
  EXPECT_THAT(chain.columns, ElementsAre(numbers{-1, -2}, numbers{HUGE_VAL, 4}));
  EXPECT_FALSE(chain.finished);
  EXPECT_THAT(failure_of([&] { read_draws(folder.write("a.csv", head + "1\n")); }), HasSubstr("line 8: the row has 1"));
  EXPECT_THAT(failure_of([&] { read_draws(folder.write("a.csv", head + "1,x\n")); }), HasSubstr("a is 'x'"));
  EXPECT_THAT(failure_of([&] { read_draws(folder.write("a.csv", "{}\n")); }), HasSubstr("not a Stan CSV"));
}

/// AR(1) chains, each `shift` above the last, cut to whole numbers on a `grid` if it is not 0; and ArviZ's figures.
struct arviz_case {
  std::size_t chains, length;
  double phi, shift, grid;
  double mean, sd, quantile, mcse, bulk, tail, r_hat, bfmi;

  numbers draws() const {
    std::minstd_rand random;
    numbers all;
    for (std::size_t chain = 0; chain < chains; ++chain) {
      double x = 0;
      for (std::size_t i = 0; i < length; ++i) {
        x = phi * x + static_cast<double>(random()) / 2147483647 - 0.5;
        const double value = x + shift * static_cast<double>(chain);
        all.push_back(grid > 0 ? std::floor(value * grid) : value);
      }
    }
    return all;
  }
};

TEST(Diagnostics, EqualArviZ) {
  const std::vector<arviz_case> cases{
      {4, 500, 0.5, 0, 0, -0.00195012034747, 0.333889088938, -0.543235713051, 0.0125694998348, 690.580773765,
       1076.48048763, 1.00301603419, 0.95014957337},
      {2, 101, -0.6, 0, 0, 0.00437585279996, 0.376578763571, -0.586462767844, 0.01755414524, 460.205999133,
       164.464593391, 1.03021263836, 2.93271081623},
      {4, 1000, 0.995, 1, 0, 2.59125802049, 3.52952886854, -2.25639021759, 1.50742626718, 5.85708610448, 19.7297602524,
       1.81668770197, 0.0231777959049},
      {3, 200, 0.3, 0.05, 3, -0.418333333333, 0.963437028076, -2, 0.0550157394634, 301.247244734, 308.295600771,
       1.00603410061, 1.49950639025},
      {2, 9, 0, 0, 0, 0.037341719252, 0.313648423276, -0.427719046538, 0.0714575686972, 19.2659197225, 19.2659197225,
       1.03288757874, 1.19138935772},
  };
  for (const arviz_case& want : cases) {
    const numbers draws = want.draws();
    const variable_summary got = summariser(want.chains, want.length, {0.05})(draws);
    const double bfmi = energy_fraction(std::span(draws).first(want.length));
    const numbers ours{got.mean, got.sd, got.quantiles[0], got.mean_error, got.bulk_ess, got.tail_ess, got.r_hat, bfmi};
    const numbers theirs{want.mean, want.sd, want.quantile, want.mcse, want.bulk, want.tail, want.r_hat, want.bfmi};
    for (std::size_t i = 0; i < ours.size(); ++i) {
      EXPECT_NEAR(ours[i], theirs[i], 1e-9 * std::fabs(theirs[i])) << "figure " << i << " at phi " << want.phi;
    }
  }
}

TEST(Diagnostics, AreUndefinedForConstantOrMissingDraws) {
  const summariser summarise(2, 5, {0.5});
  numbers draws(10, 0.1);
  EXPECT_EQ(summarise(draws).sd, 0);
  EXPECT_TRUE(std::isnan(summarise(draws).r_hat));
  draws[3] = std::nan("");
  EXPECT_TRUE(std::isnan(summarise(draws).bulk_ess));
}

}  // namespace
}  // namespace stan_math_like::detail::test
