// One chain as a state machine that asks for one gradient at a time.
//
// The state is the stack of a fiber, so any sampler and warm-up serves as it is written. The chain sees the seat as its
// model, and stops inside `log_density` to have its gradient taken with those of others.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "stan_math_like/model/forwarding_model.hpp"
#include "stan_math_like/platform/fiber.hpp"
#include "stan_math_like/schedule/trajectory.hpp"

namespace stan_math_like::detail {

/// How the seats of a run get their gradients.
enum class chain_way : std::uint8_t {
  probing,   // Alone, until the first gradient shows whether batches could gain.
  alone,     // For good: they could not.
  together,  // In batches.
  trial,     // Alone on the host, for a moment. The host's bits are the same in a batch, so it may split a trajectory.
  apart      // Alone, for whole trajectories.
};

/// What all seats read. Only `way` changes while they run, and only from `probing`.
struct seat_orders {
  std::atomic<chain_way> way{chain_way::probing};
  /// When a trial or a time apart ends. Together, whether no trajectory may begin.
  double stop_at = 0;
  bool is_draining = false;
};

class chain_seat final : public forwarding_model, trajectory_listener {
 public:
  /// `chain` must not throw.
  chain_seat(const model& target, seat_orders& orders, std::function<void(const model&)> chain);

  /// Runs the chain until it ends, asks for a gradient, or may not begin a trajectory.
  void resume();

  bool has_ended() const { return fiber_.has_ended(); }
  bool is_in_trajectory() const { return is_in_trajectory_; }
  /// Null unless it waits for one.
  const density_query* question() const { return is_asking_ ? &query_ : nullptr; }
  bool asks_for_singles() const { return in_singles_; }
  void answer(density_query& given);

  /// Those that it took alone since the last call.
  std::size_t take_count() { return std::exchange(taken_alone_, 0); }

  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const override;
  /// Only for a chain that will never change its thread.
  replay* gradient_replay() const override;

 private:
  bool trajectory_begins() override;
  bool trajectory_ends() override;
  bool must_ask(chain_way way) const;
  double gradient_in_crew(std::span<const double> point, std::span<double> gradient) const;
  bool was_answered(std::span<const double> point, std::span<double> gradient) const;
  void judge(double density, std::span<const double> gradient) const;

  seat_orders& orders_;
  mutable fiber fiber_;
  mutable density_query query_{};
  mutable std::size_t taken_alone_ = 0;
  mutable bool is_asking_ = false, in_singles_ = false, has_probed_;
  bool is_in_trajectory_ = false, thread_knows_trajectory_ = false;
};

}  // namespace stan_math_like::detail
