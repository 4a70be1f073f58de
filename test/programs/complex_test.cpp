// complex.stan, on both back ends, against what CmdStan 2.39 gave for it.
#include <cmath>

#include "test/programs/built_model.hpp"

namespace stan_math_like::detail::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct reference {
  int which, n;
  /// The slope is along (cos 0, cos 1, ...).
  double value, slope;
};

// CmdStan ran other spellings where it has a fault of its own: case 4 with `w * v`, which it conjugates; `dt` as
// transformed data; and case 19 in closed form. It crashes on case 15, and at n = 20 its gradient of case 12 is not
// that of its value.
constexpr reference cmdstans[] = {{1, 3, 26.63633826232, 10.82456594065},    {1, 20, 26.63633826232, 10.82456594065},
                                  {2, 3, 17.04109385126, 1.137940772941},    {2, 20, 17.04109385126, 1.137940772941},
                                  {3, 3, 65.58324061541, 15.35486557286},    {3, 20, 965.9712041978, 92.48139289681},
                                  {4, 3, 22.22306331067, 5.561490650092},    {4, 20, 86.90638431932, 37.43142545986},
                                  {5, 3, 7.577737950503, 4.057030831276},    {5, 20, 3.363046397123, 8.691019896463},
                                  {6, 3, -3.371129920313, 0.7885306409691},  {6, 20, -3.599705693721, 1.023564858017},
                                  {7, 3, 9.32266365492, 0.5586081298623},    {7, 20, 29.16464944336, 0.3988726292643},
                                  {8, 3, 80.80753598314, 16.64245198748},    {8, 20, 308.5631921933, 170.3359398073},
                                  {9, 3, 0.4413979073601, 0.5432909295408},  {9, 20, -0.6516745756162, 14.01486584205},
                                  {10, 3, 9.646824560186, -3.996038761043},  {10, 20, 78.91661540171, -15.37504775175},
                                  {11, 3, 6.469969106481, -0.4684619333903}, {11, 20, 46.06832447122, 1.840153651737},
                                  {12, 3, 5.196395489938, 1.814626141471},   {13, 3, 5.063393593645, 0.5784932848365},
                                  {13, 20, 41.84082751974, 0.9858876102227}, {14, 3, 10.84391723194, 6.323074440809},
                                  {14, 20, 67.58620152053, 1.677444248621},  {16, 3, 6.098858192871, 0.5409656784329},
                                  {16, 20, 48.2181200109, 8.441539421671},   {17, 3, 2.436162898663, -5.756648855959},
                                  {17, 20, 2.436162898663, -5.756648855959}, {18, 3, 18.72190822658, 3.960998874014},
                                  {18, 20, 37.06467871009, 4.947404412955},  {19, 3, 4.682263998623, -13.42598372629},
                                  {19, 20, 36.08160136092, -86.22017571834}, {20, 3, 2.35292587474, -3.364919088098},
                                  {20, 20, 30.85920910485, -12.09591213991}, {21, 3, 5.419707361562, 0.3809213696175},
                                  {21, 20, 29.23732985135, 0.3789742219848}, {22, 3, 5.359163994403, 0.9599665314281},
                                  {22, 20, 38.92252286515, 0.04913120052524}};

constexpr int coordinates = 25;

std::string data_for(int which, int n) {
  return concat("{\"which\": ", which, ", \"n\": ", n, R"(, "d": [0.9, -0.6],
      "dm": [[[[-1, -0.875], [-0.75, -0.625], [-0.5, -0.375]], [[-0.25, -0.125], [0, 0.125], [0.25, 0.375]]],
             [[[0.5, 0.625], [0.75, 0.875], [1, 1.125]], [[1.25, 1.375], [1.5, 1.625], [1.75, 1.875]]]],
      "dt": [{"1": 3, "2": [[1, 2], [3, 4]]}, {"1": 4, "2": [[0.5, -1], [0.25, 2]]}]})");
}

std::vector<double> point_moved_by(double length) {
  std::vector<double> point(coordinates);
  for (int i = 0; i < coordinates; ++i) point[i] = std::round(100 * std::sin(3 * i + 1)) / 100 + length * std::cos(i);
  return point;
}

double slope_in(const outcome& found) {
  double slope = 0;
  for (int i = 0; i < coordinates; ++i) slope += found.row.at(i + 1) * std::cos(i);
  return slope;
}

class ComplexProgram : public testing::TestWithParam<const char*> {
 protected:
  static built_model& model() {
    static std::map<std::string, built_model> built;
    const std::string text = read_source("test/programs/complex.stan");
    return built.try_emplace(GetParam(), text, concat("STANFUSE_BACKEND=", GetParam())).first->second;
  }

  static void expect_as_cmdstan(const reference& wanted, const char* environment) {
    SCOPED_TRACE(concat("case ", wanted.which, ", n = ", wanted.n, ", ", environment));
    const outcome found = model().log_density(data_for(wanted.which, wanted.n), point_moved_by(0), environment);
    ASSERT_TRUE(found.succeeded) << found.output;
    EXPECT_NEAR(found.row.at(0), wanted.value, 1e-11 * (1 + std::fabs(wanted.value)));
    EXPECT_NEAR(slope_in(found), wanted.slope, 1e-10 * (1 + std::fabs(wanted.slope)));
  }
};

TEST_P(ComplexProgram, HasCmdStansValuesAndGradients) {
  for (const reference& wanted : cmdstans) {
    expect_as_cmdstan(wanted, "STANFUSE_DEVICE=host STANFUSE_REPLAY=0");
    expect_as_cmdstan(wanted, "STANFUSE_DEVICE=host");
  }
}

TEST_P(ComplexProgram, TakesTheSameSideOfACutOnADevice) {
  for (const reference& wanted : cmdstans) {
    if (wanted.which == 21 && wanted.n == 20) expect_as_cmdstan(wanted, "STANFUSE_DEVICE=opencl");
  }
}

TEST_P(ComplexProgram, HasTheGradientOfItsValueWhereCmdStanFails) {
  constexpr double step = 1e-6;
  for (const int which : {12, 15}) {
    const auto at = [&](double length) { return model().log_density(data_for(which, 20), point_moved_by(length)); };
    EXPECT_NEAR(slope_in(at(0)), (at(step).row.at(0) - at(-step).row.at(0)) / (2 * step), 1e-7) << which;
  }
}

TEST_P(ComplexProgram, NamesWhatIsWrongAsTheProgramSpellsIt) {
  const auto message = [&](const std::string& data) { return model().log_density(data, point_moved_by(0)).output; };
  EXPECT_THAT(message(data_for(23, 3)), HasSubstr("v: index 4 out of range"));
  EXPECT_THAT(message(data_for(24, 3)), HasSubstr("to_complex: the sizes of vector[3] and vector[2] must match"));
  EXPECT_THAT(message(data_for(25, 3)), HasSubstr("is 2 by 3, but must be square"));
  EXPECT_THAT(message(R"({"which": 1, "n": 3, "d": 0.9})"), AllOf(HasSubstr("'d'"), HasSubstr("2")));
}

TEST_P(ComplexProgram, WritesAndPrintsAsCmdStanDoes) {
  const outcome found = model().draw(data_for(0, 3));
  ASSERT_TRUE(found.succeeded) << found.output;
  // The draw ends with `ga`, whose first index runs fastest.
  EXPECT_THAT(std::vector(found.row.end() - 8, found.row.end()),
              testing::ElementsAre(1, 0, 0.9, -0.6, 0, 2, -0.9, 0.6));
  EXPECT_EQ(found.columns.at("gm.2.1.3.real"), 1);
  EXPECT_EQ(found.columns.at("gm.1.2.1.imag"), -0.125);
  EXPECT_EQ(found.columns.at("gt.2:2.1.imag"), -1);
  EXPECT_TRUE(std::isnan(found.columns.at("unset.imag")));
  EXPECT_THAT(found.output,
              HasSubstr("[(3,[(1,2),(3,4)]),(4,[(0.5,-1),(0.25,2)])][[(1,0),(0,2)],[(0.9,-0.6),(-0.9,0.6)]]"
                        "[(-0.25,-0.125),(0,0.125),(0.25,0.375)](1,(0.9,-0.6))(-0,-1)(nan,nan)"));
}

INSTANTIATE_TEST_SUITE_P(BackEnds, ComplexProgram, testing::Values("runner", "cpp"));

}  // namespace
}  // namespace stan_math_like::detail::compiler
