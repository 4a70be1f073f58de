// The methods of Dormand and Prince and of Cash and Karp, and one step of them as scalar operations: all stages with
// the recorded function in line, the sensitivities that can differ from zero, and the error.
#pragma once

#include <array>
#include <limits>

#include "stan_math_like/solvers/ode_system.hpp"

namespace stan_math_like::detail::lang {

inline constexpr std::size_t stages = 7;
using stage_weights = std::array<double, stages>;

/// The last stage's point is the step's result.
struct tableau {
  stage_weights times;
  std::array<stage_weights, stages> points;
  stage_weights lower_order;
  /// Then the last stage has a slope, which is also the next step's first.
  bool interpolates;

  std::size_t slopes() const { return interpolates ? stages : stages - 1; }
  double error_weight(std::size_t stage) const { return points.back()[stage] - lower_order[stage]; }
};

inline constexpr tableau dormand_prince{
    {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1},
    {{{},
      {1. / 5},
      {3. / 40, 9. / 40},
      {44. / 45, -56. / 15, 32. / 9},
      {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
      {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
      {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}}},
    {5179. / 57600, 0, 7571. / 16695, 393. / 640, -92097. / 339200, 187. / 2100, 1. / 40},
    true};

inline constexpr tableau cash_karp{{0, 1. / 5, 3. / 10, 3. / 5, 1, 7. / 8, 1},
                                   {{{},
                                     {1. / 5},
                                     {3. / 40, 9. / 40},
                                     {3. / 10, -9. / 10, 6. / 5},
                                     {-11. / 54, 5. / 2, -70. / 27, 35. / 27},
                                     {1631. / 55296, 175. / 512, 575. / 13824, 44275. / 110592, 253. / 4096},
                                     {37. / 378, 0, 250. / 621, 125. / 594, 0, 512. / 1771}}},
                                   {2825. / 27648, 0, 18575. / 48384, 13525. / 55296, 277. / 14336, 1. / 4},
                                   false};

inline const tableau& tableau_of(ode_method method) { return method == ode_method::rk45 ? dormand_prince : cash_karp; }

/// Steps are chosen as Boost.Odeint does for Stan.
namespace step_control {
inline constexpr double safety = 0.9, most_change = 5, first_length = 0.1, most_failures = 500;
/// Errors are shares of what the tolerances allow. A step grows below the first, and by the most below the second.
inline constexpr double small_error = 0.5, tiny_error = 1. / 3125;
inline constexpr double shrinking_power = -1. / 3, growing_power = -0.2;
inline constexpr double negligible_time = std::numeric_limits<double>::epsilon();
}  // namespace step_control

/// Dormand and Prince's dense output, at a share of the step: Hermite's cubic, and a correction that vanishes at the
/// ends.
template <typename Number>
std::array<Number, stages> weights_within_step(Number share) {
  constexpr stage_weights level{-5 * 2558722523. / 11282082432,   0,
                                100 * 882725551. / 32700410799,   -25 * 443332067. / 1880347072,
                                32805 * 23143187. / 199316789632, -55 * 29972135. / 822651844,
                                10 * 7414447. / 29380423};
  constexpr stage_weights fall{-5 * 31403016. / 11282082432,    0,
                               100 * 15701508. / 32700410799,   -25 * 31403016. / 1880347072,
                               32805 * 3489224. / 199316789632, -55 * 7076736. / 822651844,
                               10 * 829305. / 29380423};
  const Number left = 1 - share, bump = share * share * left * left, cubic = share * share * (3 - 2 * share);
  std::array<Number, stages> weights;
  for (std::size_t j = 0; j < stages; ++j)
    weights[j] = cubic * dormand_prince.points.back()[j] + bump * (level[j] - share * fall[j]);
  weights.front() = weights.front() + share * left * left;
  weights.back() = weights.back() - share * share * left;
  return weights;
}

class step_writer {
 public:
  using nodes = std::vector<scalar_id>;

  struct start {
    scalar_id time, length, relative, absolute;
    nodes state, slope;
  };
  struct step {
    std::vector<nodes> slopes;
    nodes result;
    /// For a unit length, and as shares of what the tolerances allow.
    nodes errors;
  };

  /// Roughly; or 0 if a step would leave the instruction caches, or gain nothing on loops.
  static std::size_t operations(const ode_system& system, const recorded_path& path);

  step_writer(const ode_system& system, const recorded_path& path, scalar_graph& graph, nodes inputs);

  nodes slope_at(scalar_id time, const nodes& joint);
  step write(const start& from);
  void add_product(scalar_id& total, scalar_id a, scalar_id b);

  /// The elements of the joint state that stay zero for as long as this path holds.
  const std::vector<bool> is_zero;

 private:
  const ode_system& system_;
  const recorded_path& path_;
  scalar_graph& graph_;
  nodes inputs_;
};

}  // namespace stan_math_like::detail::lang
