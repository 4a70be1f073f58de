// A hand-written model for the tests of inference.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/support/text.hpp"

namespace stan_math_like::detail::test {

/// x[i] / sd[i] is a stationary AR(1) series with unit variance and correlation `rho`. The model rejects x[1] <
/// `floor`. Its one generated quantity is uniform.
class toy_model : public model {
 public:
  explicit toy_model(data_source& data) {
    const std::vector<std::size_t> dims = data.dimensions("sd");
    sd_ = data.take("sd", dims, false);
    if (data.contains("rho")) rho_ = data.take("rho", {}, false)[0];
    if (data.contains("floor")) floor_ = data.take("floor", {}, false)[0];
  }

  static std::unique_ptr<model> make(data_source& data, std::uint64_t /*seed*/) {
    return std::make_unique<toy_model>(data);
  }

  std::string name() const override { return "toy_model"; }
  std::size_t dimension() const override { return sd_.size(); }

  std::vector<std::string> column_names(draw_parts parts) const override {
    std::vector<std::string> names = unconstrained_names();
    if (parts.generated_quantities) names.emplace_back("u");
    return names;
  }

  double log_density(std::span<const double> x, std::span<double> gradient, density_terms /*terms*/) const override {
    if (!x.empty() && x[0] < floor_) throw std::domain_error("x[1] is below the floor");
    double density = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double residual = x[i] / sd_[i] - (i > 0 ? rho_ * x[i - 1] / sd_[i - 1] : 0);
      const double pull = residual / (i > 0 ? 1 - rho_ * rho_ : 1);
      density -= 0.5 * residual * pull;
      if (gradient.empty()) continue;
      gradient[i] = -pull / sd_[i];
      if (i > 0) gradient[i - 1] += pull * rho_ / sd_[i - 1];
    }
    return density;
  }

  void write_draw(std::span<const double> x, std::span<double> draw, draw_parts parts, rng& random) const override {
    std::copy(x.begin(), x.end(), draw.begin());
    if (parts.generated_quantities) draw.back() = random.uniform();
  }

 private:
  std::vector<double> sd_;
  double rho_ = 0;
  double floor_ = -HUGE_VAL;
};

}  // namespace stan_math_like::detail::test
