// What the planner derives from data must not move a posterior. The reference is the sum over all rows in 113 bits.
#include <functional>
#include <numeric>
#include <random>

#include "stan_math_like/fun/results.hpp"
#include "stan_math_like/prob/distributions.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "test/common/arrays.hpp"

namespace stan_math_like::test {
namespace {

using testing::HasSubstr;
using testing::Not;
#if __LDBL_MANT_DIG__ == 113
using quad = long double;
#else
using quad = __float128;
#endif
using quads = std::vector<quad>;

constexpr int many_rows = 200000;

/// y is normal about `intercept[group] + x * slopes`, with the standard deviation `noise * weight`.
struct observation {
  doubles x;
  double y = 0;
  int group = 1;
  double weight = 1;
};

struct survey {
  std::vector<observation> rows;
  double noise;
  int groups = 1;

  int width() const { return static_cast<int>(rows[0].x.size()); }
};

/// `make` has a source of standard normal numbers, and gives a row without its noise.
survey simulate_survey(double noise, const std::function<observation(int, const std::function<double()>&)>& make,
                       int rows = many_rows) {
  std::mt19937_64 engine(7);
  std::normal_distribution<double> normal;
  survey result{{}, noise};
  for (int i = 0; i < rows; ++i) {
    observation& row = result.rows.emplace_back(make(i, [&] { return normal(engine); }));
    row.y += noise * row.weight * normal(engine);
    result.groups = std::max(result.groups, row.group);
  }
  return result;
}

double exact_squares(const survey& data, const doubles& point) {
  quad total = 0;
  for (const observation& row : data.rows) {
    quad residual = quad(row.y) - point[row.group - 1];
    for (int j = 0; j < data.width(); ++j) residual -= quad(row.x[j]) * point[data.groups + j];
    total += residual * residual / (quad(data.noise) * data.noise * row.weight * row.weight);
  }
  return static_cast<double>(total);
}

/// The posterior of the intercepts and slopes. A faint prior decides where columns are collinear.
class exact_posterior {
 public:
  explicit exact_posterior(const survey& data)
      : size_(data.groups + data.width()), moments_(size_ + 1, quads(size_ + 1)) {
    quads row(size_ + 1);
    for (const observation& next : data.rows) {
      for (int g = 0; g < data.groups; ++g) row[g] = next.group == g + 1 ? 1 : 0;
      std::copy(next.x.begin(), next.x.end(), row.begin() + data.groups);
      row[size_] = next.y;
      const quad precision = 1 / (quad(data.noise) * data.noise * next.weight * next.weight);
      for (int i = 0; i < size_; ++i) {
        const quad weighted = precision * row[i];
        for (int j = 0; j <= size_; ++j) moments_[i][j] += weighted * row[j];
      }
    }
    squares_at_mode = exact_squares(data, mode());
  }

  doubles mode() const {
    quads pull(size_);
    for (int i = 0; i < size_; ++i) pull[i] = moments_[i][size_];
    const quads found = solve(pull);
    return {found.begin(), found.end()};
  }

  /// How many standard deviations the mode moves if the gradient at `point` is taken for the true one.
  double shift(const doubles& point, const doubles& gradient) const {
    quads error(size_);
    for (int i = 0; i < size_; ++i) {
      error[i] = gradient[i] - moments_[i][size_];
      for (int j = 0; j < size_; ++j) error[i] += moments_[i][j] * point[j];
    }
    const quads moved = solve(error);
    return std::sqrt(static_cast<double>(std::inner_product(error.begin(), error.end(), moved.begin(), quad(0))));
  }

  double squares_at_mode;

 private:
  quads solve(quads b) const {
    std::vector<quads> a = moments_;
    for (int k = 0; k < size_; ++k) a[k][k] *= 1 + quad(1e-22);
    for (int k = 0; k < size_; ++k) {
      for (int i = 0; i < size_; ++i) {
        const quad factor = i == k ? 0 : a[i][k] / a[k][k];
        for (int j = 0; j < size_; ++j) a[i][j] -= factor * a[k][j];
        b[i] -= factor * b[k];
      }
    }
    for (int k = 0; k < size_; ++k) b[k] /= a[k][k];
    return b;
  }

  int size_;
  std::vector<quads> moments_;
};

struct survey_arrays {
  explicit survey_arrays(const survey& data) {
    const auto column = [&](const auto& field) {
      std::vector<std::decay_t<decltype(std::invoke(field, data.rows[0]))>> values;
      values.reserve(data.rows.size());
      for (const observation& row : data.rows) values.push_back(std::invoke(field, row));
      return values;
    };
    doubles all;
    for (int j = 0; j < data.width(); ++j) {
      const doubles next = column([j](const observation& row) { return row.x[j]; });
      all.insert(all.end(), next.begin(), next.end());
    }
    x = as_data(matrix_of(all, static_cast<int>(data.rows.size()), data.width()));
    y = as_data(to_matrix_cl(column(&observation::y)));
    group = as_data(to_matrix_cl(column(&observation::group)));
    weight = as_data(to_matrix_cl(column(&observation::weight)));
  }

  matrix_cl<double> x;
  matrix_cl<double> y;
  matrix_cl<int> group;
  matrix_cl<double> weight;
};

using survey_density =
    std::function<lazy_scalar<var>(const survey_arrays&, const matrix_cl<var>& a, const matrix_cl<var>& b, var s)>;

lazy_scalar<var> pooled_line(const survey_arrays& d, const matrix_cl<var>& a, const matrix_cl<var>& b, var s) {
  return normal_lpdf(d.y, sum(a) + d.x * b, s);
}

lazy_scalar<var> weighted_lines(const survey_arrays& d, const matrix_cl<var>& a, const matrix_cl<var>& b, var s) {
  return normal_lpdf(elt_divide(d.y - (gather(a, d.group) + d.x * b), d.weight), 0, s);
}

/// Holds the shifts of the coefficients and of the scale under `most` standard deviations, and returns the plan's text.
std::string expect_unmoved(const survey& data, const exact_posterior& exact, const survey_density& density,
                           double most) {
  const doubles point = exact.mode();
  const survey_arrays arrays(data);
  const tape_scope tape;
  const matrix_cl<var> theta = to_matrix_cl(point);
  const var scale = data.noise;
  const lazy_scalar<var> total = density(arrays, head(theta, data.groups), tail(theta, data.width()), scale);
  std::string plan = kernel_source(total);
  var(total).grad();
  const auto rows = static_cast<double>(data.rows.size());
  const double shift = exact.shift(point, values_of(theta.adj()));
  const double of_scale = (scale.adj() * data.noise - (exact.squares_at_mode - rows)) / std::sqrt(2 * rows);
  EXPECT_LT(shift, most);
  EXPECT_LT(std::fabs(of_scale), most);
  return plan;
}

std::string expect_unmoved(const survey& data, const survey_density& density = pooled_line, double most = 0.005) {
  return expect_unmoved(data, exact_posterior(data), density, most);
}

void expect_summarised_in_any_order(survey data) {
  const exact_posterior exact(data);
  EXPECT_THAT(expect_unmoved(data, exact, pooled_line, 0.005), HasSubstr("summarised"));
  std::sort(data.rows.begin(), data.rows.end(), [](const auto& a, const auto& b) { return a.x[0] < b.x[0]; });
  EXPECT_THAT(expect_unmoved(data, exact, pooled_line, 0.005), HasSubstr("summarised"));
  std::ranges::reverse(data.rows);
  EXPECT_THAT(expect_unmoved(data, exact, pooled_line, 0.005), HasSubstr("summarised"));
}

survey about_a_huge_mean(double noise, int rows = many_rows) {
  const auto make = [](int /*i*/, const auto& z) {
    const doubles x{z(), z(), z()};
    return observation{x, 1.7e9 + 2 * x[0] - x[1] + 0.5 * x[2]};
  };
  return simulate_survey(noise, make, rows);
}

TEST(SummaryAccuracy, ResponseWithAHugeMean) { expect_summarised_in_any_order(about_a_huge_mean(1e-3)); }

TEST(SummaryAccuracy, TimestampsAsPredictor) {
  expect_summarised_in_any_order(simulate_survey(1e-3, [](int /*i*/, const auto& z) {
    const double time = 1.7e9 + 3e4 * z();
    return observation{{time}, 3 + 1.00002 * time};
  }));
  EXPECT_THAT(expect_unmoved(simulate_survey(1e-3,
                                             [](int i, const auto&) {
                                               return observation{{1.7e9 + i}, 0.7 * i};
                                             })),
              HasSubstr("summarised"));
}

TEST(SummaryAccuracy, PredictorOverManyOrdersOfMagnitude) {
  expect_summarised_in_any_order(simulate_survey(0.01, [](int /*i*/, const auto& z) {
    const double x = std::exp(10 + 4 * z());
    return observation{{x}, 1 + 2.3 * x};
  }));
}

survey in_weighted_groups(int rows) {
  const auto make = [](int i, const auto& z) {
    const double x = z();
    return observation{{x}, 1.7e9 + 1e5 * (i % 3) + x, 1 + i % 3, i % 2 == 0 ? 0.7 : 1.3};
  };
  return simulate_survey(1e-3, make, rows);
}

TEST(SummaryAccuracy, GroupsAndWeights) {
  EXPECT_THAT(expect_unmoved(in_weighted_groups(many_rows), weighted_lines), HasSubstr("rows to 9, in extended"));
}

TEST(SummaryAccuracy, DeviceKeepsTheExtendedPrecision) {
  // Enough groups for their summary to be worth a launch.
  constexpr int groups = 3000;
  rng source(5);
  const doubles y = uniforms(source, 32 * groups, 1.7e9, 1.7e9 + 0.01);
  const doubles means = uniforms(source, groups, 1.7e9, 1.7e9 + 0.01);
  std::vector<int> group(y.size());
  doubles expected(groups);
  for (std::size_t i = 0; i < y.size(); ++i) {
    group[i] = 1 + static_cast<int>(i % groups);
    expected[i % groups] += y[i] - means[i % groups];  // Exact: all are small multiples of 2^-22.
  }
  for (const bool gpu_shape : {false, true}) {
    const on_device device(gpu_shape);
    const tape_scope tape;
    const matrix_cl<var> mu = to_matrix_cl(means);
    const lazy_scalar<var> total = normal_lpdf(as_data(to_matrix_cl(y)), gather(mu, as_data(to_matrix_cl(group))), 1);
    EXPECT_THAT(kernel_source(total), HasSubstr("in extended"));
    var(total).grad();
    expect_close(values_of(mu.adj()), expected, 2e-7);  // Doubles would give 3e-5.
  }
}

TEST(SummaryAccuracy, CoefficientsThatAreSumsAndQuotients) {
  const survey_density spread = [](const survey_arrays& d, const matrix_cl<var>& a, const matrix_cl<var>& b, var s) {
    const var third = 3.0;
    const var offset = 0.1;
    return normal_lpdf(d.y, ((d.x * b + offset + sum(a)) / third + d.x * b / third) * third - d.x * b - offset, s);
  };
  EXPECT_THAT(expect_unmoved(about_a_huge_mean(1e-3), spread), HasSubstr("summarised"));
}

survey with_both_dummies(double mean, double noise) {
  const auto make = [=](int i, const auto& z) {
    const double x = z();
    const double odd = i % 2;
    return observation{{odd, 1 - odd, x, 0.25 * x}, mean + odd + x};
  };
  return simulate_survey(noise, make, 50000);
}

TEST(SummaryAccuracy, CollinearColumnsAreSummarisedAndAddNoRows) {
  EXPECT_THAT(expect_unmoved(with_both_dummies(2, 1), pooled_line, 0.01), HasSubstr("rows to 4\n"));
  EXPECT_THAT(expect_unmoved(with_both_dummies(1.7e9, 1e-3), pooled_line, 0.01), HasSubstr("rows to 4, in extended"));
}

TEST(SummaryAccuracy, GroupsThatFitExactlyCostNoPrecision) {
  const auto make = [](int i, const auto& z) { return observation{{z()}, 50, i < 3 ? 1 + i : 4}; };
  EXPECT_THAT(expect_unmoved(simulate_survey(1, make, 5000), weighted_lines, 1e-9), HasSubstr("rows to 6\n"));
}

TEST(SummaryAccuracy, UnitsOfTheColumnsDoNotMatter) {
  const auto make = [](int /*i*/, const auto& z) {
    const doubles x{z(), z()};
    return observation{{1e-170 * x[0], 1e170 * x[1]}, x[0] + x[1]};
  };
  EXPECT_THAT(expect_unmoved(simulate_survey(1, make, 5000), pooled_line, 1e-9), HasSubstr("rows to 4\n"));
}

TEST(SummaryAccuracy, RowsStayWhereNoSummaryIsGoodEnough) {
  // Doubles near 1.7e9 are 2.4e-7 apart, so each plain residual is itself off by 1% of the noise.
  const std::string plan = expect_unmoved(about_a_huge_mean(2e-5), pooled_line, 0.05);
  EXPECT_THAT(plan, HasSubstr("would lose digits"));
  EXPECT_THAT(plan, Not(HasSubstr("summarised")));
}

TEST(MergeAccuracy, HugeCountsInFewDistinctRows) {
  // Narrowed and merged, with the terms in the counts alone hoisted.
  rng source(3);
  doubles counts = uniforms(source, many_rows, 0, 40);
  for (double& y : counts) y = 1e9 + 2500 * std::floor(y);
  const quad total = std::accumulate(counts.begin(), counts.end(), quad(0));
  const double mean = static_cast<double>(total / many_rows);
  const tape_scope tape;
  const var rate = mean;
  const lazy_scalar<var> density = poisson_lpmf(as_data(to_matrix_cl(counts)), rate);
  var(density).grad();
  const double shift = static_cast<double>(rate.adj() - (total / mean - many_rows)) * std::sqrt(mean / many_rows);
  EXPECT_LT(std::fabs(shift), 1e-6);
}

}  // namespace
}  // namespace stan_math_like::test
