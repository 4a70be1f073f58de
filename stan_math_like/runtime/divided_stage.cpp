#include "stan_math_like/runtime/divided_stage.hpp"

#include <algorithm>
#include <deque>

#include "stan_math_like/host/host_stage.hpp"
#include "stan_math_like/opencl/device_timers.hpp"
#include "stan_math_like/opencl/fitted_stage.hpp"
#include "stan_math_like/opencl/resident.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/runtime/row_division.hpp"
#include "stan_math_like/runtime/row_piece.hpp"

namespace stan_math_like::detail {
namespace {

class rows_in_pieces {
 public:
  rows_in_pieces(const plan& whole, const stage& sweep, const row_division& division)
      : whole_(whole), sweep_(sweep), host_rows_(sweep) {
    for (const row_division::launch& rows : division.launches) pieces_.emplace_back(whole, sweep, rows);
    if (division.host_rows > 0 && !pieces_.empty()) {
      host_rows_.length = static_cast<std::uint32_t>(division.host_rows);
      host_rows_.chunk_rows = sweep.rows_per_chunk(division.host_rows);
      flattener flat(whole.code, whole.targets, whole.roots());
      on_host_.emplace(whole, host_rows_, flat);
    }
    totals_.resize(shares() * sweep.totals_width);
  }

  bool run(const frame& state, double* totals) {
    if (pieces_.empty()) return false;
    for (const int node : sweep_.reads) bring_home(*state.arrays[node]);
    for (const int node : sweep_.stores) bring_home(*state.arrays[node]);
    for (piece& next : pieces_) next.state = next.rows.frame_for(state);
    // The host cannot take its stores back, so it waits for a device that may refuse the stage.
    const bool overlaps = sweep_.stores.empty() || device_has_doubles();
    is_refused_ = false;
    run_from(0, state, overlaps);
    // The host writes the plan's own arrays without notice, so no part of one may outlast the stage.
    for (const int node : sweep_.reads) {
      if (whole_.code[node].code != op::input) state.arrays[node]->drop_device_copy();
    }
    if (is_refused_) return false;
    if (!overlaps) run_on_host(state);
    for (const piece& next : pieces_) next.rows.hand_over(state);
    combine_chunks(whole_.code, sweep_.totals, totals_.data(), shares(), sweep_.totals_width);
    std::copy_n(totals_.data(), sweep_.totals_width, totals);
    return true;
  }

 private:
  struct piece {
    piece(const plan& whole, const stage& sweep, const row_division::launch& given)
        : device(given.device), rows(whole, sweep, given.first, given.count) {}

    int device;
    row_piece rows;
    fitted_stage runner{rows.whole(), rows.sweep()};
    frame state{};
  };

  std::size_t shares() const { return pieces_.size() + on_host_.has_value(); }
  double* totals_of(std::size_t share) { return totals_.data() + share * sweep_.totals_width; }

  /// Each piece starts the next while its own device is busy, and the last starts the host.
  void run_from(std::size_t k, const frame& state, bool with_host) {
    if (k == pieces_.size()) return with_host ? run_on_host(state) : void();
    const scoped_value there(this_thread.at.device, pieces_[k].device);
    if (!pieces_[k].runner.run(pieces_[k].state, totals_of(k), [&] { run_from(k + 1, state, with_host); }))
      is_refused_ = true;
  }

  void run_on_host(const frame& state) {
    if (on_host_) on_host_->run(state, totals_of(pieces_.size()));
  }

  const plan& whole_;
  const stage& sweep_;
  stage host_rows_;
  std::optional<host_stage> on_host_;
  std::deque<piece> pieces_;
  std::vector<double> totals_;
  bool is_refused_ = false;  // The devices lack the stage's precision.
};

class divided_stage : public device_stage {
 public:
  divided_stage(const plan& whole, const stage& sweep) : whole_(whole), sweep_(sweep) {}

  bool run(const frame& state, double* totals) override {
    if (divided_in_.lock().get() != &current_context()) divide();
    return in_pieces_ ? in_pieces_->run(state, totals) : in_one_->run(state, totals);
  }

 private:
  /// Contexts share plans, and may have different settings. A stage that stays whole keeps its kernel.
  void divide() {
    const start_up_timer timer;
    const std::optional<row_division> division = divide_rows(whole_, sweep_);
    divided_in_.reset();
    in_pieces_.reset();
    if (division) {
      in_one_.reset();
      in_pieces_.emplace(whole_, sweep_, *division);
    } else if (!in_one_) {
      in_one_.emplace(whole_, sweep_);
    }
    divided_in_ = current_context().weak_from_this();
  }

  const plan& whole_;
  const stage& sweep_;
  std::weak_ptr<context_state> divided_in_;
  std::optional<fitted_stage> in_one_;
  std::optional<rows_in_pieces> in_pieces_;
};

}  // namespace

std::unique_ptr<device_stage> make_divided_stage(const plan& whole, const stage& sweep) {
  return std::make_unique<divided_stage>(whole, sweep);
}

}  // namespace stan_math_like::detail
