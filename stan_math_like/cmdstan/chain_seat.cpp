#include "stan_math_like/cmdstan/chain_seat.hpp"

#include <cmath>

#include "stan_math_like/model/precision_model.hpp"
#include "stan_math_like/model/vectors.hpp"
#include "stan_math_like/opencl/discovery.hpp"
#include "stan_math_like/platform/clock.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/replay/batch_gain.hpp"
#include "stan_math_like/samplers/residence.hpp"

namespace stan_math_like::detail {
namespace {

/// In additions; some 10 microseconds.
constexpr std::size_t least_shared_work = 100'000;

bool may_gain(const replay* recorded, std::size_t dimension) {
  const evaluation_settings& settings = current_settings();
  const batch_gain gain = recorded != nullptr ? gain_of_batches(*recorded) : batch_gain{};
  if (settings.batch == switch_setting::on) return gain.shared_work > 0;
  const bool may_use_device = settings.device == device_setting::opencl || !settings.schedule.empty() ||
                              (settings.device == device_setting::automatic && survey_drivers().accelerator);
  if (may_use_device && recorded != nullptr && residence::beats_batches(*recorded, dimension)) return false;
  return gain.shared_work >= least_shared_work && (may_use_device ? gain.shares_launches : gain.shares_a_matrix);
}

}  // namespace

chain_seat::chain_seat(const model& target, seat_orders& orders, std::function<void(const model&)> chain)
    : forwarding_model(target),
      orders_(orders),
      fiber_([this, chain = std::move(chain)] { chain(*this); }),
      has_probed_(orders.way != chain_way::probing) {}

void chain_seat::resume() {
  const listening_scope heard(*this);
  fiber_.resume();
}

void chain_seat::answer(density_query& given) {
  query_.log_density = given.log_density;
  query_.error = std::move(given.error);
  is_asking_ = false;
}

replay* chain_seat::gradient_replay() const {
  return orders_.way == chain_way::alone ? inner_.gradient_replay() : nullptr;
}

void chain_seat::judge(double density, std::span<const double> gradient) const {
  if (!std::isfinite(density) || !all_finite(gradient)) return;
  has_probed_ = true;
  chain_way unknown = chain_way::probing;
  orders_.way.compare_exchange_strong(
      unknown, may_gain(inner_.gradient_replay(), dimension()) ? chain_way::together : chain_way::alone);
}

bool chain_seat::must_ask(chain_way way) const {
  if (way == chain_way::together) return true;
  return (way == chain_way::trial || (way == chain_way::apart && !is_in_trajectory_)) &&
         seconds_now() >= orders_.stop_at;
}

bool chain_seat::was_answered(std::span<const double> point, std::span<double> gradient) const {
  query_ = {point, gradient};
  is_asking_ = true;
  in_singles_ = exchange_precision(false);
  fiber_.suspend();
  exchange_precision(in_singles_);
  return !std::exchange(is_asking_, false);
}

double chain_seat::log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const {
  const chain_way way = orders_.way.load(std::memory_order_relaxed);
  if (way == chain_way::alone || gradient.empty() || !terms.propto || !terms.jacobian)
    return inner_.log_density(point, gradient, terms);
  return gradient_in_crew(point, gradient);
}

// Not inline, so that a small model's call above needs no frame of its own.
[[gnu::noinline]] double chain_seat::gradient_in_crew(std::span<const double> point, std::span<double> gradient) const {
  constexpr density_terms terms{};
  // A probe leaves its thread a recording. Its result is not used for a batch's, which a device rounds differently.
  if (!has_probed_) {
    const double density = inner_.log_density(point, gradient, terms);
    judge(density, gradient);
    if (orders_.way != chain_way::together) return density;
    has_probed_ = true;
  }
  if (!must_ask(orders_.way) || !was_answered(point, gradient)) {
    ++taken_alone_;
    return inner_.log_density(point, gradient, terms);
  }
  if (query_.error) std::rethrow_exception(std::exchange(query_.error, nullptr));
  return query_.log_density;
}

bool chain_seat::trajectory_begins() {
  const chain_way way = orders_.way;
  if (way == chain_way::together ? orders_.is_draining : must_ask(way)) fiber_.suspend();
  is_in_trajectory_ = true;
  return thread_knows_trajectory_ = orders_.way != chain_way::together && orders_.way != chain_way::trial;
}

bool chain_seat::trajectory_ends() {
  is_in_trajectory_ = false;
  return thread_knows_trajectory_;
}

}  // namespace stan_math_like::detail
