// One run of a function, kept so that it can be done again at other points.
//
// It is the tape with symbols for numbers. A variable is a node of the scalar graph, and its partial derivatives are
// nodes too, so the reverse sweep only extends that graph. Work on long arrays is a step between the scalar operations,
// and meets them in cells. A decision that rests on a variable becomes a requirement, so a replay either gives what the
// function would, or fails.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "stan_math_like/expr/array.hpp"
#include "stan_math_like/plan/tangent_kind.hpp"
#include "stan_math_like/record/cannot_record.hpp"
#include "stan_math_like/record/scalar_graph.hpp"

namespace stan_math_like::detail {

/// A constant unless `id` is traced.
struct recorded_value {
  double constant = std::numeric_limits<double>::quiet_NaN();
  tape_id id = 0;
};

struct cell_memory {
  double* values;
  double* adjoints;
};

class dependence_graph;

class replay_step {
 public:
  virtual ~replay_step() = default;
  /// False if the recording does not hold at this point. It may throw.
  virtual bool forward(cell_memory cells) = 0;
  virtual void reverse(cell_memory /*cells*/) {}
  /// Ends each replay in which `forward` was called, the last step first.
  virtual void finish() noexcept {}
  /// Of both passes, in tenths of a nanosecond, roughly.
  virtual std::size_t cost() const { return 300; }
  /// The scalar operations that would do its work in a lane of a folded loop, or 0 if none would.
  virtual std::size_t operations_in_a_lane() const { return 0; }
  /// Says which cells and adjoints one pass reads for those that it writes. A step that gives tangents must.
  virtual void add_dependences(dependence_graph& /*graph*/, bool /*is_reverse*/) const {}
};

struct recording_options {
  bool wants_gradient = true;
  /// As on the tape, an adjoint of 0 then stops an infinite derivative, and densities are ready for any concentration.
  bool is_careful = false;
  bool unrolls_plans = true;
  bool keeps_all_sections = false;
  /// The places in the function at which earlier recordings had to start again.
  std::set<const void*>* lessons = nullptr;
  bool wants_machine_code = true;
  /// If not, no loop is folded either.
  bool lifts_loops = true;
  std::size_t most_nodes = scalar_graph::most_nodes;
  /// Each variable then gets a second one for its tangent, from whoever makes it.
  tangent_kind tangents = tangent_kind::none;
};

/// The variables of the earlier lanes of a loop, where a lane may read them.
struct earlier_lanes {
  tape_id first_id;
  std::vector<double> values = {};
  std::vector<std::uint32_t> latest_use = {};
  std::vector<tape_id> tangents = {};
};

class folded_loop;

class recording {
 public:
  struct link {
    tape_id from;
    scalar_id partial;

    friend bool operator==(const link&, const link&) = default;
  };

  /// The inputs take the first cells, and the variables from `first_traced` on.
  recording(std::span<const double> point, recording_options given);

  /// One lane of a folded loop. Its inputs are the variables of `outer` that it uses, once for each use.
  recording(recording& outer, folded_loop& of, earlier_lanes* readable);

  /// The thread's. Throws `cannot_record` if it has none, as when a traced variable has reached another thread.
  static recording& current();

  scalar_id node_of(recorded_value x);
  /// Links from constants are ignored.
  recorded_value variable(scalar_id node, std::span<const link> links);
  /// Consecutive variables with no links, for whose adjoints an `on_reverse` answers. Returns the first.
  tape_id variables(std::span<const scalar_id> nodes);

  bool has_tangents() const { return options.tangents != tangent_kind::none; }
  /// Traced, or else zero. Throws `cannot_record` if the variable was given none.
  recorded_value tangent_of(tape_id id) const;
  void set_tangent(tape_id id, recorded_value tangent);

  /// These two bind only where `mask` is non-zero.
  void require(scalar_id truth);
  bool decide(scalar_id truth);

  /// Cells for a step to fill.
  std::uint32_t new_cells(std::size_t count);
  /// Variables for cells that a step has filled. Returns the first.
  tape_id variables_in(std::uint32_t first_cell, std::size_t count);
  /// Cells with these values, for a step to read. What it adds to their adjoints is passed on.
  std::uint32_t cells_with(std::span<const recorded_value> values);
  cell_memory cells() { return {cells_.data(), nullptr}; }

  /// Appends a step that has run. Returns its place in `steps`, where it may be reset to leave it out.
  std::size_t add_step(std::unique_ptr<replay_step> step);
  /// Runs it first, outside the recording, and throws `cannot_record` if it fails.
  void run_step(std::unique_ptr<replay_step> step);

  /// A reverse sweep from these adjoints, which `adjoint_of` then reads. A recording with no steps may have many.
  void pull_back(std::span<const link> seeds) { sweep(seeds, false); }

  /// Called at this point of the reverse sweep, where it may use the next two.
  void on_reverse(std::function<void()> action);
  scalar_id adjoint_of(tape_id id) const { return adjoints_[id - first_id_]; }
  void add_adjoint(tape_id id, scalar_id weight, scalar_id partial, bool is_guarded = false);

  /// Ends the recording, with the gradient of the first result if that is wanted. Returns the results' first cell.
  std::uint32_t finish(std::span<const recorded_value> results);

  /// Ends a lane, with one `store` of its result.
  void finish_lane(recorded_value result);
  /// Ends its forward pass, before its outputs are known.
  void pause_lane();
  /// Ends it after that. Each output, by its place among the variables, has a `store` and a `gather` of its adjoint.
  void finish_lane_with(const std::map<std::size_t, std::size_t>& outputs);
  /// Whether two lanes differ only in their data and their inputs.
  bool does_as(const recording& other) const;
  bool has_ended() const { return has_ended_; }
  tape_id first_id() const { return first_id_; }
  bool has_actions() const { return !actions_.empty(); }
  /// The next lanes belong to the loop at `site`. Returns the first id that they will have.
  tape_id start_lanes(const void* site) { return lane_sites_.emplace_back(next_lane_id_, site).first; }
  /// Throws `record_again`, having noted the lesson.
  [[noreturn]] void start_again_without(const void* site, const char* why) const;

  bool is_lane() const { return outer_ != nullptr; }
  bool is_full() const { return scalars.is_full() || variables_.size() == scalar_graph::most_nodes; }
  std::size_t cell_count() const { return cells_.size(); }
  std::size_t variable_count() const { return variables_.size(); }

  const recording_options options;
  scalar_graph scalars;
  /// Arrays of any length are then worked on element by element.
  bool shuns_plans = false;
  /// Set by a `row_recording`, and by no other.
  bool keeps_rows = false;
  std::vector<std::unique_ptr<replay_step>> steps;
  /// Where both sides of a branch are recorded: whether the present one is taken.
  scalar_id mask = scalar_graph::one;
  /// Of a lane, by cell.
  std::vector<tape_id> captured;
  /// Of a lane. Null while some caller holds its nodes, so that it is not cut.
  folded_loop* loop = nullptr;
  std::size_t folded_loops = 0, lifted_iterations = 0, decisions = 0;

 private:
  struct traced_variable {
    scalar_id node;
    std::uint32_t first_link;
    bool is_in_cell;
    bool is_masked;

    friend bool operator==(const traced_variable&, const traced_variable&) = default;
  };

  /// Its place in `variables_`. In a lane, that of the latest use of an outer variable.
  std::size_t index_of(tape_id id);
  bool is_of_earlier_lane(tape_id id) const { return earlier_ != nullptr && id >= earlier_->first_id; }
  std::uint32_t& latest_use_of(tape_id id);
  void capture(tape_id id);
  tape_id append(scalar_id node, bool is_in_cell);
  std::span<const link> links_of(std::size_t index) const;
  void sweep(std::span<const link> seeds, bool fills_cells);
  void claim_lane_ids();

  recording* outer_ = nullptr;
  earlier_lanes* earlier_ = nullptr;
  bool has_ended_ = false;
  tape_id first_id_ = first_traced;
  /// No two lanes share an id, so that one which outlives its lane is known.
  tape_id next_lane_id_ = first_traced + scalar_graph::most_nodes;
  std::vector<std::pair<tape_id, const void*>> lane_sites_;
  std::vector<std::uint32_t> latest_use_;  // By variable: its place in the present lane.
  std::vector<traced_variable> variables_;
  std::vector<link> links_;
  std::vector<tape_id> tangents_;          // By variable.
  std::vector<tape_id> last_variable_of_;  // By node.
  std::vector<double> cells_;
  std::vector<std::pair<std::size_t, std::function<void()>>> actions_;  // With the count of variables before each.
  std::vector<scalar_id> adjoints_;
};

}  // namespace stan_math_like::detail
