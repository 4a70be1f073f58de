// Follows dependences through one plan. Its gathers and scatters say, by their data, which elements meet.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "stan_math_like/plan/plan.hpp"
#include "stan_math_like/record/dependence.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

class plan_dependence {
 public:
  /// An input or an argument: `fixed` if it is the same in every run, and else the dependence of each element.
  struct leaf {
    const node* fixed = nullptr;
    std::span<const dependence> elements = {};
  };

  plan_dependence(dependence_graph& sets, const plan& whole, const run_sizes& sizes,
                  function_ref<leaf(const instruction&)> leaf_of);

  /// One for each element of an array, or one for a uniform value.
  std::span<const dependence> of(int node) const { return elements_[node]; }

 private:
  using column = std::optional<std::vector<double>>;

  std::size_t extent_of(const instruction& what) const { return extent_in_run(what.extent, sizes_.data()); }
  const column& values_of(int node, std::size_t rows);
  column computed(const instruction& what, std::size_t rows);
  column positions_of(const instruction& access, std::size_t rows);
  std::vector<dependence> read(const instruction& access, std::size_t rows);
  void follow(std::span<const int> nodes, std::size_t rows);
  void write(int sink, std::span<const dependence> by_row);

  dependence_graph& sets_;
  const plan& whole_;
  const run_sizes& sizes_;
  function_ref<leaf(const instruction&)> leaf_of_;
  std::vector<std::vector<dependence>> elements_;
  std::map<int, column> known_;  // Of the sweep in hand.
};

}  // namespace stan_math_like::detail
