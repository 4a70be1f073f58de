// Hand-written posteriors with known answers, on which a warm-up can go wrong.
#pragma once

#include <atomic>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/model/model.hpp"

namespace stan_math_like::detail::test {

template <typename Model>
std::unique_ptr<model> make_from_data(data_source& data, std::uint64_t /*seed*/) {
  return std::make_unique<Model>(data);
}

/// Neal's funnel with a location: x[1] is normal(0, 3) and x[2] normal(0, 1.5). Each of the next two is
/// normal(x[1], exp(x[2])), and the last is normal(2 x[3] + 1, exp(x[2] / 2)). It fails after `fuse` draws.
struct funnel_model : model {
  funnel_model() = default;
  explicit funnel_model(data_source& /*data*/) {}

  std::string name() const override { return "funnel"; }
  std::size_t dimension() const override { return 5; }

  std::vector<prior_term> location_scale_priors(std::span<const double> x) const override {
    return {{0, 0, 3},
            {1, 0, 1.5},
            {2, x[0], std::exp(x[1])},
            {3, x[0], std::exp(x[1])},
            {4, 2 * x[2] + 1, std::exp(x[1] / 2)}};
  }

  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    std::vector<double> slopes(5);
    double density = 0;
    for (const auto& [i, location, scale] : location_scale_priors(x)) {
      const double z = (x[i] - location) / scale;
      density -= 0.5 * z * z + std::log(scale);
      slopes[i] -= z / scale;
      if (i < 2) continue;
      slopes[i == 4 ? 2 : 0] += (i == 4 ? 2 : 1) * z / scale;
      slopes[1] += (i == 4 ? 0.5 : 1) * (z * z - 1);
    }
    if (!gradient.empty()) std::ranges::copy(slopes, gradient.begin());
    return density;
  }

  void write_draw(std::span<const double> x, std::span<double> draw, draw_parts parts, rng& random) const override {
    if (--fuse < 0) throw std::runtime_error("the fuse has blown");
    model::write_draw(x, draw, parts, random);
  }

  static inline std::atomic<long> fuse = 1L << 40;
};

/// A standard normal around (-8, 0), and one of `weight` times its mass around (8, 0).
struct two_modes_model : model {
  explicit two_modes_model(data_source& data) : log_weight(std::log(data.take("weight", {}, false)[0])) {}

  std::string name() const override { return "two_modes"; }
  std::size_t dimension() const override { return 2; }
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    // The modes' slopes meet at 0, whatever their weights.
    const double offset = x[0] - std::copysign(8, x[0]);
    if (!gradient.empty()) std::ranges::copy(std::vector{-offset, -x[1]}, gradient.begin());
    return (x[0] > 0 ? log_weight : 0) - 0.5 * (offset * offset + x[1] * x[1]);
  }

  double log_weight;
};

/// A standard normal, and an island at 10 that is too narrow to move in.
struct trap_model : model {
  explicit trap_model(data_source& /*data*/) {}

  std::string name() const override { return "trap"; }
  std::size_t dimension() const override { return 1; }
  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    if (x[0] > 7 && std::fabs(x[0] - 10) > 1e-9) throw std::domain_error("x is in the moat");
    if (!gradient.empty()) gradient[0] = x[0] > 7 ? 0 : -x[0];
    return x[0] > 7 ? 0 : -0.5 * x[0] * x[0];
  }
};

}  // namespace stan_math_like::detail::test
