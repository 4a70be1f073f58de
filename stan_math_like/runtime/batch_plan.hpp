// One use of a plan in a recording, at many points. Each has its own registers and arrays, and runs the scalar code and
// the short sweeps by itself; the long sweeps are run once for all.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "stan_math_like/runtime/batch_script.hpp"
#include "stan_math_like/runtime/batch_stage.hpp"
#include "stan_math_like/runtime/plan_steps.hpp"

namespace stan_math_like::detail {

/// Whether a `batch_plan` can run it.
bool runs_in_batches(const plan& whole);
/// Whether the points of a batch run this stage together.
bool is_shared_sweep(const plan& whole, const stage& sweep);

class batch_plan {
 public:
  /// `weights`, if it is one of the inputs, is filled from the adjoints of the cells from `first_weight`.
  explicit batch_plan(const fed_plan& wiring, const node* weights = nullptr, std::uint32_t first_weight = 0);

  /// Appends a run. The script must not outlive this.
  void write_to(batch_script& script);
  void make_room(std::size_t slots);
  std::size_t bytes_for_each_point() const;

  // The results of a point's last run.
  double scalar(std::size_t slot, int node) const { return points_[slot].registers[node]; }
  const buffer& assembled(std::size_t slot, int node) const { return *points_[slot].arrays[node]; }
  /// Adds `weight` times the derivatives to the adjoints of the leaves' cells.
  void pass_on(std::size_t slot, double weight, double* adjoints) const;

 private:
  struct point {
    std::vector<double> registers, totals;
    std::vector<const buffer*> arrays;
    std::unique_ptr<buffer[]> own_arrays;

    frame state() { return {registers.data(), arrays.data()}; }
  };
  struct feed {
    int node;
    std::uint32_t cell;
    bool is_adjoint;
  };
  struct prepared_step {
    std::vector<flat_step> scalars;
    std::unique_ptr<host_stage> own_sweep;
    std::unique_ptr<batch_stage> shared_sweep;
  };

  void start(point& at, cell_memory cells) const;

  const fed_plan& wiring_;
  const plan& plan_;
  std::vector<prepared_step> steps_;
  std::vector<feed> feeds_;
  std::vector<int> own_nodes_;
  point pattern_;
  std::deque<point> points_;
  std::vector<point_frame> sharing_;
};

}  // namespace stan_math_like::detail
