#include "stan_math_like/optimizers/newton_optimizer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "stan_math_like/linalg/factorisations.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/optimizers/line_search.hpp"

namespace stan_math_like {
namespace {

using namespace detail;

/// Newton's direction, with each curvature taken as downward, so that it leads uphill from anywhere.
std::vector<double> newton_direction(const dense& hessian, std::span<const double> gradient) {
  const symmetric_spectrum spectrum = decompose_symmetric(hessian);
  const double steepest = std::max(-spectrum.values(0, 0), spectrum.values(hessian.rows - 1, 0));
  const double flattest = steepest > 0 ? std::numeric_limits<double>::epsilon() * steepest : 1;
  std::vector<double> along = matrix_times(spectrum.vectors.transposed(), gradient);
  for (std::size_t i = 0; i < along.size(); ++i) along[i] /= std::max(flattest, std::fabs(spectrum.values(i, 0)));
  return matrix_times(spectrum.vectors, along);
}

class newton_optimizer final : public optimizer {
 public:
  using optimizer::optimizer;

  /// CmdStan reports each step.
  std::string progress(bool /*due*/) const override { return optimizer::progress(true); }

 private:
  optimizer_status advance() override {
    using enum optimizer_status;
    constexpr double least_gain = 1e-8;
    if (current_.position.empty()) return small_change;
    const std::vector<double> direction = newton_direction(hessian_of(density_, current_), current_.gradient);
    const double before = current_.log_density;
    const double promise = inner_product(current_.gradient, direction) / std::max(1.0, std::fabs(before));
    if (std::optional<line_step> found = search_line(density_, current_, direction, 1)) {
      current_ = std::move(found->reached);
    }
    if (current_.log_density - before <= least_gain) return promise < std::sqrt(least_gain) ? small_change : stuck;
    return running;
  }
};

}  // namespace

std::unique_ptr<optimizer> make_newton(const optimizer_setup& setup) {
  return std::make_unique<newton_optimizer>(setup);
}

}  // namespace stan_math_like
