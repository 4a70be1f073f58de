// Short chains from one seed, on the host and resident on the device.
#pragma once

#include "stan_math_like/samplers/centring.hpp"
#include "stan_math_like/samplers/nuts.hpp"
#include "stan_math_like/support/text.hpp"
#include "test/replay/programs.hpp"

namespace stan_math_like::test {

inline const evaluation_settings all_on_host{.device = device_setting::host};
inline const evaluation_settings resident{.device = device_setting::automatic, .resident_chains = switch_setting::on};

/// One observation of each effect, with noise of 1.
inline std::unique_ptr<model> varying_effects(int count, const std::string& more = "") {
  return model_of_text(detail::concat("transformed data { int J = ", count, R"(;
      vector[J] y;
      for (j in 1:J) y[j] = 0.3 + 1.7 * sin(j * 1.0 * j);
    }
    parameters { real mu; real<lower=0> tau; vector[J] a; }
    model { tau ~ normal(0, 1); a ~ normal(mu, tau); y ~ normal(a, 1); )",
                                      more, '}'));
}

struct chain_plan {
  double step_size;
  int transitions = 3;
  int max_depth = 4;
  metric_kind kind = metric_kind::diagonal;
  /// Comes before each transition. It may move the chain.
  std::function<void(int, detail::centred_model&, detail::metric&, detail::nuts&)> before = {};
  /// If positive, the trajectories are static.
  int static_steps = 0;
};

struct chain_trace {
  std::vector<int> shapes;  // Steps, depth and divergence of each transition.
  std::vector<doubles> figures;
  std::vector<std::string> rejections;  // Cut before their numbers.
  /// What each transition asked of the device.
  std::vector<std::size_t> bytes, launches;
  std::size_t steps = 0, host_gradients = 0, counted_gradients = 0;
};

inline chain_trace follow(const model& target, const evaluation_settings& settings, const chain_plan& plan) {
  const context_scope entered{evaluation_context(settings)};
  chain_trace trace;
  rng random(5);
  detail::centred_model centred(target);
  detail::metric geometry(plan.kind, target.dimension());
  detail::nuts chain(centred, geometry, random,
                     [&](std::string_view why) { trace.rejections.emplace_back(why.substr(0, 20)); });
  chain.move_to(uniforms(random, target.dimension(), -0.5, 0.5));
  for (int n = 0; n < plan.transitions; ++n) {
    if (plan.before) plan.before(n, centred, geometry, chain);
    const detail::device_usage used = detail::device_usage_so_far();
    const std::size_t replays = report_of(target).replays;
    const detail::transition_report report = plan.static_steps > 0
                                                 ? chain.static_transition(plan.step_size, plan.static_steps)
                                                 : chain.transition(plan.step_size, plan.max_depth);
    trace.bytes.push_back(detail::device_usage_so_far().bytes_moved - used.bytes_moved);
    trace.launches.push_back(detail::device_usage_so_far().launches - used.launches);
    trace.host_gradients += report_of(target).replays - replays;
    trace.steps += report.leapfrog_steps;
    trace.shapes.insert(trace.shapes.end(), {report.leapfrog_steps, report.tree_depth, report.divergent});
    const detail::phase_point& now = chain.current();
    trace.figures.push_back({now.log_density, now.energy, 1e3 * report.accept_stat});
    for (const detail::padded_vector* part : {&now.position, &now.gradient, &now.momentum})
      trace.figures.emplace_back(part->begin(), part->end());
  }
  trace.counted_gradients = centred.evaluations;
  return trace;
}

inline void expect_the_same_chain(const chain_trace& found, const chain_trace& wanted) {
  ASSERT_EQ(found.shapes, wanted.shapes);
  for (std::size_t k = 0; k < wanted.figures.size(); ++k) expect_close(found.figures[k], wanted.figures[k], 1e-9);
}

}  // namespace stan_math_like::test
