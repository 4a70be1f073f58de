// Sections as users write them.
#include <algorithm>
#include <functional>

#include "stan_math_like/stan_math_like.hpp"
#include "test/common/arrays.hpp"

namespace sml = stan_math_like;

namespace {

using sml::var;
using sml::detail::side;
using testing::HasSubstr;

sml::section_profile profile_of(const std::string& name) {
  const std::vector<sml::section_profile> all = sml::section_profiles();
  return *std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.name == name; });
}

class Sections : public testing::Test {
 protected:
  Sections() {
    sml::rng source(2);
    for (double& value : x.reshaped()) value = source.uniform() - 0.5;
    for (double& value : y) value = source.uniform();
  }

  Eigen::MatrixXd x{200, 3};
  Eigen::VectorXd y{200};
  Eigen::VectorXd at = Eigen::Vector3d(0.4, -1.1, 0.7);
};

TEST_F(Sections, BothBranchesOfTheExplicitFormGiveTheGradient) {
  const sml::matrix_cl<double> x_cl = sml::to_matrix_cl(x);
  const sml::matrix_cl<double> y_cl = sml::to_matrix_cl(y);
  const Eigen::VectorXd expected = x.transpose() * (y - x * at) / 4;
  for (const bool other_side : {false, true}) {
    const sml::tape_scope tape;
    const Eigen::Matrix<var, Eigen::Dynamic, 1> beta = at.cast<var>();
    var lp;

    const bool use_opencl = sml::select_device("likelihood") != other_side;
    sml::start_profile_section("likelihood", use_opencl);
    if (use_opencl) {
      lp = sml::normal_lpdf(y_cl, x_cl * sml::to_matrix_cl(beta), 2.0);
    } else {
      const Eigen::Matrix<var, Eigen::Dynamic, 1> mu = x * beta;
      lp = sml::normal_lpdf(y, mu, 2.0);
    }
    sml::end_profile_section("likelihood");

    lp.grad();
    for (int k = 0; k < 3; ++k) EXPECT_NEAR(beta(k).adj(), expected(k), 1e-12);
  }
  const sml::section_profile costs = profile_of("likelihood");
  EXPECT_EQ(costs.host.reverse_runs, 1U);
  EXPECT_EQ(costs.device.reverse_runs, 1U);
  EXPECT_GE(costs.launches, 1U);
  EXPECT_THAT(sml::profile_table(), testing::ContainsRegex("likelihood +opencl +1 "));
}

/// The gradient of a regression whose noise grows with its mean. The caller uploads `x` and `y` once.
Eigen::VectorXd slope(const sml::matrix_cl<double>& x, const sml::matrix_cl<double>& y, const Eigen::VectorXd& at) {
  const sml::tape_scope tape;
  const sml::matrix_cl<sml::var> beta = sml::to_matrix_cl(at);

  const sml::var lp = sml::in_section("slope", [&] {
    const auto mu = x * beta;
    return sml::normal_lpdf(y, mu, 0.1 + sml::log1p_exp(mu));
  });

  lp.grad();
  return sml::from_matrix_cl(beta.adj());
}

TEST_F(Sections, OneLambdaServesBothSides) {
  const Eigen::ArrayXd mu = x * at;
  const Eigen::ArrayXd sigma = 0.1 + mu.exp().log1p();
  const Eigen::ArrayXd z = (y.array() - mu) / sigma;
  const Eigen::VectorXd by_mu = z / sigma + (z * z - 1) / sigma / (1 + (-mu).exp());
  EXPECT_TRUE(slope(sml::to_matrix_cl(x), sml::to_matrix_cl(y), at).isApprox(x.transpose() * by_mu, 1e-12));
}

TEST_F(Sections, ReversePassRunsOnTheSectionsSide) {
  const sml::tape_scope tape;
  const sml::matrix_cl<var> beta = sml::to_matrix_cl(at);
  sml::start_profile_section("stored", true);
  const auto elements = sml::from_matrix_cl<std::vector<var>>(sml::exp(beta));
  sml::end_profile_section("stored");
  elements[0].grad();
  EXPECT_EQ(profile_of("stored").launches, 2U);
  EXPECT_NEAR(sml::from_matrix_cl(beta.adj())(0), std::exp(0.4), 1e-15);
}

TEST_F(Sections, EndSettlesChecksAndMustMatchItsStart) {
  using sml::test::message_of;
  const sml::tape_scope tape;
  sml::start_profile_section("outer", false);
  sml::start_profile_section("inner", false);
  sml::normal_lpdf(0.0, 0.0, at);
  EXPECT_THAT(message_of<std::logic_error>([] { sml::end_profile_section("outer"); }), HasSubstr("is \"inner\""));
  EXPECT_THAT(message_of<std::domain_error>([] { sml::end_profile_section("inner"); }), HasSubstr("[2] is -1.1"));
  sml::end_profile_section("outer");
  EXPECT_THAT(message_of<std::logic_error>([] { sml::end_profile_section("outer"); }), HasSubstr("no section is open"));
}

TEST_F(Sections, ExceptionClosesOpenSections) {
  const side before = sml::detail::current_side();
  const auto fail = [] {
    const sml::tape_scope tape;
    sml::start_profile_section("abandoned", true);
    const sml::profile inside("timed");
    throw std::runtime_error("stop");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  EXPECT_EQ(sml::detail::current_side(), before);
  EXPECT_THROW(sml::end_profile_section("abandoned"), std::logic_error);
  EXPECT_EQ(profile_of("timed").device.runs, 1U);
}

}  // namespace
