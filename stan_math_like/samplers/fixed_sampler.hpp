// CmdStan's `fixed_param`: the parameters stay where they start, and only the generated quantities change.
#pragma once

#include "stan_math_like/samplers/sampler.hpp"

namespace stan_math_like::detail {

class fixed_sampler final : public sampler {
 public:
  void move_to(std::span<const double> position) override { position_.assign(position.begin(), position.end()); }
  void transition() override {}
  std::span<const double> position() const override { return position_; }
  double log_density() const override { return 0; }
  std::vector<std::string> statistic_names() const override { return {"accept_stat__"}; }
  std::span<const double> statistics() const override { return {&acceptance_, 1}; }

 private:
  std::vector<double> position_;
  double acceptance_ = 0;
};

}  // namespace stan_math_like::detail
