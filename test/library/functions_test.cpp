// Runs every function of the registry in each of its forms: its gradient against differences of its value, its second
// derivatives against differences of that, its lifted form against its scalar one, the runner against generated C++,
// and the device against the host. The arguments that a function takes are found by trial.
#include <cstdlib>
#include <numeric>
#include <random>
#include <regex>
#include <set>

#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/schedule/profile.hpp"
#include "test/library/calls.hpp"
#include "test/library/evaluation.hpp"
#include "tools/compiler/form/complex_rows.hpp"

namespace stan_math_like::detail::compiler {
namespace {

/// Containers of the first size are worked on at once, and those of the second become graphs.
constexpr int container_sizes[] = {3, 21};
const std::vector<double> start_point(9, 0.1);

/// As JSON's members.
std::string needs_of(const library_case& call) {
  const auto has = [&](const std::string& part) { return call.digest.find(part) != std::string::npos; };
  int slots = 9;
  while (slots > 1 && !has(concat("s[", slots)) && !has(concat("of[", slots))) --slots;
  const bool one_lane = call.form != call_form::on_lanes && !has(":");
  return concat("\"S\": ", slots, ", \"J\": ", one_lane ? 1 : 24, ", \"has_matrices\": ", has("matrices") ? 1 : 0);
}

/// The same, for the values. Seed 0 gives those that most functions take.
std::string random_arguments(unsigned seed, int n) {
  std::mt19937 source(seed);
  const bool is_first_try = seed == 0;
  const auto one_of = [&](auto... choices) { return std::array{choices...}[source() % sizeof...(choices)]; };
  std::vector<std::string> reals, ints;
  for (int slot = 0; slot < 9; ++slot) {
    const double near = is_first_try ? 0.2 : one_of(0.05, 0.2, 0.2, 0.2, 0.55, 2.3, 2.3, 25.3, -0.35);
    reals.push_back(concat(near + 0.031 * slot));
    ints.push_back(concat(is_first_try ? 1 + (slot > 0) : one_of(0, 1, 1, 2, 3, 6, 7, n - 1, n, n + 1)));
  }
  const std::string kinds =
      is_first_try ? "0, 0, 0" : concat(one_of(0, 0, 1, 2, 3, 3, 3), ", ", one_of(0, 1, 2, 3, 4), ", ", one_of(0, 1));
  return concat("\"n\": ", n, ", \"r\": [", join(reals), "], \"k\": [", join(ints), "], \"kinds\": [", kinds, ']');
}

class EachFunction : public testing::Test {
 protected:
  double draw_of(const model& target) const {
    std::vector<double> draw(target.dimension() + 1);
    rng random(1, 1);
    const context_scope entered(scalar);
    target.write_draw(start_point, draw, {.transformed_parameters = false}, random);
    return draw.back();
  }

  /// Or the last error.
  std::string fault_of(const model& target, call_form form) const {
    if (form != call_form::random) {
      const evaluation got = evaluated(scalar, target, start_point);
      return std::isfinite(std::accumulate(got.row.begin(), got.row.end(), 0.0)) ? got.error : "it is not finite";
    }
    double drawn = 0;
    try {
      drawn = draw_of(target);
    } catch (const std::exception& error) {
      return error.what();
    }
    return std::isfinite(drawn) ? "" : "the draw is not finite";
  }

  /// Null, and a failure, if the call takes none of the arguments tried.
  std::unique_ptr<model> with_valid_arguments(int which, int n) {
    std::string fault;
    for (unsigned attempt = 0; attempt < 2000; ++attempt) {
      // A function's neighbours often take what it takes.
      const unsigned seed = attempt == 1 ? last_rare_seed : attempt;
      last_data = concat("{\"which\": ", which, ", ", needs_of(cases[which]), ", ", random_arguments(seed, n), '}');
      data_source data = data_source::from_text(last_data);
      const context_scope entered(scalar);
      std::unique_ptr<model> target = make_calls(data, 1);
      fault = fault_of(*target, cases[which].form);
      if (fault.empty() && seed != 0) last_rare_seed = seed;
      if (fault.empty()) return target;
    }
    ADD_FAILURE() << "no arguments fit; last: " << fault;
    return nullptr;
  }

  void expect_gradient_fits_differences(const model& target, const evaluation& here) const {
    constexpr double step = 1e-3;
    const auto direction = [](std::size_t i) { return std::cos(1.3 * static_cast<double>(i)); };
    const auto moved = [&](double length) {
      std::vector<double> point = start_point;
      for (std::size_t i = 0; i < point.size(); ++i) point[i] += length * direction(i);
      return evaluated(scalar, target, point).row.at(0);
    };
    double slope = 0;
    for (std::size_t i = 0; i < start_point.size(); ++i) slope += here.row[i + 1] * direction(i);
    EXPECT_NEAR(slope, (moved(step) - moved(-step)) / (2 * step), 1e-7 + 1e-5 * std::fabs(slope));
  }

  /// Returns whether the product was exact.
  bool expect_product_fits_differences(const evaluation_context& replaying, const model& target) const {
    constexpr double step = 1e-3;
    std::vector<double> direction(start_point.size()), product = direction, ahead = start_point, behind = start_point;
    for (std::size_t i = 0; i < direction.size(); ++i) {
      direction[i] = std::cos(1.3 * static_cast<double>(i));
      ahead[i] += step * direction[i];
      behind[i] -= step * direction[i];
    }
    ahead = evaluated(scalar, target, ahead).row;
    behind = evaluated(scalar, target, behind).row;
    const context_scope entered(replaying);
    hessian_query asked{start_point, direction, product};
    if (!target.differentiate_twice(asked, {})) {
      EXPECT_THAT(asked.refusal, testing::Not(testing::HasSubstr("agree")));
      return false;
    }
    for (std::size_t i = 0; i < product.size(); ++i)
      EXPECT_NEAR(product[i], (ahead.at(i + 1) - behind.at(i + 1)) / (2 * step), 1e-10 + 1e-5 * std::fabs(product[i]));
    return true;
  }

  std::string last_data;
  unsigned last_rare_seed = 1;
  const std::vector<library_case> cases = library_cases();
  const evaluation_context scalar{{.device = device_setting::host, .lift = false, .replay = false}};
};

TEST_F(EachFunction, HasACase) {
  std::set<std::string> names;
  for (const library_case& each : cases) names.insert(each.name);
  for (const auto& [name, row] : registry()) {
    // test/programs/complex.stan has these.
    const bool is_complex = row.signatures.empty() && !complex_overloads_of(row).empty();
    EXPECT_TRUE(names.contains(name) || is_complex || (row.traits & trait::embeds_laplace) != 0) << name;
  }
}

TEST_F(EachFunction, RunsOnTheHostInEachForm) {
  const evaluation_context lifting({.device = device_setting::host, .lift = true, .replay = false});
  const evaluation_context replaying({.device = device_setting::host, .lift = true});
  std::set<std::string> inexact;
  for (int which = 0; which < static_cast<int>(cases.size()); ++which) {
    const auto form = form_named("calls", library_program({cases[which]}, which));
    for (const int n : container_sizes) {
      SCOPED_TRACE(concat(cases[which].digest, " with n = ", n));
      const std::unique_ptr<model> target = with_valid_arguments(which, n);
      if (!target) continue;
      const std::unique_ptr<model> run = on_runner(form, last_data);
      if (cases[which].form == call_form::random) {
        EXPECT_EQ(draw_of(*run), draw_of(*target));
        continue;
      }
      const evaluation here = evaluated(scalar, *target, start_point);
      expect_same(evaluated(scalar, *run, start_point), here);
      expect_gradient_fits_differences(*target, here);
      expect_replays_alike(lifting.settings(), *run, start_point);
      if (!expect_product_fits_differences(replaying, *run) && n == container_sizes[0])
        inexact.insert(cases[which].name);
      if (cases[which].form != call_form::on_lanes) continue;
      for (const model* each : {target.get(), run.get()}) {
        const evaluation lifted = evaluated(lifting, *each, start_point);
        EXPECT_EQ(lifted.lifts, 1U);
        expect_same(lifted, here);
      }
    }
  }
  // Solvers, decompositions and series, as doc/hessians.md says.
  EXPECT_LT(4 * inexact.size(), registry().size()) << testing::PrintToString(inexact);
}

// A kernel takes a good part of a second to build, so only `make test-full` runs them all.
TEST_F(EachFunction, RunsOnTheDeviceAsOnTheHost) {
  const evaluation_context device({.device = device_setting::opencl, .lift = true, .replay = false});
  const auto launches = [&] {
    const context_scope entered(device);
    std::size_t count = 0;
    for (const section_profile& section : section_profiles()) count += section.launches;
    return count;
  };
  const std::regex container("vectors|rows_of|matrices");
  const int stride = std::getenv("STANFUSE_TEST_FULL") != nullptr ? 1 : 61;
  for (int which = 0; which < static_cast<int>(cases.size()); which += stride) {
    SCOPED_TRACE(cases[which].digest);
    const std::unique_ptr<model> target = with_valid_arguments(which, container_sizes[0]);
    if (!target || cases[which].form == call_form::random) continue;
    const std::size_t before = launches();
    expect_same(evaluated(device, *target, start_point), evaluated(scalar, *target, start_point));
    // A size, or a call on scalars, is no work for a device.
    const bool measures = (find_function(cases[which].name)->traits & trait::reads_sizes_only) != 0;
    if (!measures && (cases[which].form == call_form::on_lanes || std::regex_search(cases[which].digest, container))) {
      EXPECT_GT(launches(), before);
    }
    expect_replays_alike(device.settings(), *target, start_point);
  }
}

}  // namespace
}  // namespace stan_math_like::detail::compiler
