// The steps of a replay that run a plan: its leaves come from cells, and its derivatives go to their adjoints.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "stan_math_like/record/recording.hpp"
#include "stan_math_like/runtime/plan_cache.hpp"
#include "stan_math_like/runtime/plan_dependence.hpp"

namespace stan_math_like::detail {

/// The node of the request that an argument or an input stands for.
const node& leaf_of(const bound_plan& bound, const instruction& which);

/// A leaf of a plan, with the node of a derivative by it.
struct leaf_partial {
  const node& leaf;
  int partial;
};

std::vector<leaf_partial> partials_of_value(const bound_plan& bound);
/// In a plan with tangents, the sum's derivatives by the leaves are its tangent's by theirs.
std::vector<leaf_partial> partials_of_plain_sum(const recording& into, const bound_plan& bound);

/// A plan whose traced leaves are filled from cells before each run.
class fed_plan {
 public:
  /// The derivative `partial` goes to the adjoints from `cell` on.
  struct share {
    int partial;
    std::uint32_t cell;
    array kept;
  };

  fed_plan(recording& into, bound_plan given, std::map<const node*, std::uint32_t>& cell_of);

  const plan& program() const { return bound_.runner->program(); }
  plan_runner& results() const { return *bound_.runner; }
  const run_sizes& sizes() const { return bound_.sizes; }
  const std::vector<share>& shares() const { return shares_; }
  /// What an argument or an input of the plan reads.
  node& leaf(const instruction& which) const { return *(which.code == op::input ? inputs_ : numbers_)[which.offset]; }
  /// The first of the cells that fill such a leaf, unless it is constant.
  std::optional<std::uint32_t> cell_of(const node& leaf) const;

  void run(const double* cells);
  static void fill(const array& leaf, const double* values);

  /// Other steps may run the same plan before the partials are needed.
  void keep_partials();
  /// `of_plain_sum` is for the output of a plan with tangents.
  void pass_on(double weight, double* adjoints, bool of_plain_sum = false) const;

  /// `weights`, if it is one of the inputs, holds the adjoints of the cells from `first_weight`.
  plan_dependence follow(dependence_graph& sets, const node* weights = nullptr, std::uint32_t first_weight = 0) const;
  /// As `pass_on` does with numbers.
  void pass_on(const plan_dependence& found, dependence weight, dependence_graph& sets,
               bool of_plain_sum = false) const;

 private:
  struct feed {
    array leaf;
    std::uint32_t cell;
  };

  bound_plan bound_;
  std::vector<node*> inputs_, numbers_;
  std::vector<feed> feeds_;
  std::vector<share> shares_, plain_shares_;
};

/// With tangents, the cell after `result` has the sum, and `result` its tangent.
class sum_step final : public replay_step {
 public:
  sum_step(fed_plan sum, std::uint32_t result) : sum_(std::move(sum)), result_(result) {}

  const fed_plan& sum() const { return sum_; }
  std::uint32_t result() const { return result_; }
  bool has_tangent() const { return !sum_.program().outputs.empty(); }

  bool forward(cell_memory cells) override;
  void reverse(cell_memory cells) override;
  void add_dependences(dependence_graph& sets, bool is_reverse) const override;
  std::size_t cost() const override;

 private:
  fed_plan sum_;
  std::uint32_t result_;
};

class outputs_step final : public replay_step {
 public:
  /// `way_back` is the plan of `sum(adjoint * output)`.
  struct output {
    std::uint32_t cell;
    array adjoint;
    std::optional<fed_plan> way_back;
  };

  outputs_step(fed_plan values, std::vector<output> outputs)
      : values_(std::move(values)), outputs_(std::move(outputs)) {}

  const fed_plan& values() const { return values_; }
  const std::vector<output>& outputs() const { return outputs_; }

  bool forward(cell_memory cells) override;
  void reverse(cell_memory cells) override;
  void add_dependences(dependence_graph& sets, bool is_reverse) const override;
  std::size_t cost() const override;

 private:
  fed_plan values_;
  std::vector<output> outputs_;
};

/// All that a `sum_step` or an `outputs_step` runs, in either pass. None for another step, or for null.
std::vector<const fed_plan*> plans_of_step(const replay_step* step);

}  // namespace stan_math_like::detail
