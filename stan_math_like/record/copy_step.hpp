// A step that copies a run of cells. A long array of which a few elements were assigned is mostly such runs, and scalar
// code would take four operations for each of their elements.
#pragma once

#include <algorithm>

#include "stan_math_like/record/dependence.hpp"

namespace stan_math_like::detail {

class copy_step final : public replay_step {
 public:
  /// A shorter run is quicker in scalar code.
  static constexpr std::uint32_t least_count = 128;

  /// The two runs do not overlap.
  copy_step(std::uint32_t from, std::uint32_t to, std::uint32_t count) : from_(from), to_(to), count_(count) {}

  std::uint32_t from() const { return from_; }
  std::uint32_t to() const { return to_; }
  std::uint32_t count() const { return count_; }

  bool forward(cell_memory cells) override {
    std::copy_n(cells.values + from_, count_, cells.values + to_);
    return true;
  }

  void reverse(cell_memory cells) override {
    double* __restrict const totals = cells.adjoints + from_;
    const double* __restrict const added = cells.adjoints + to_;
    for (std::size_t i = 0; i < count_; ++i) totals[i] += added[i];
  }

  void add_dependences(dependence_graph& sets, bool is_reverse) const override {
    for (std::uint32_t i = 0; i < count_; ++i) {
      if (is_reverse) {
        sets.add_to(sets.adjoints[from_ + i], sets.adjoints[to_ + i]);
      } else {
        sets.values[to_ + i] = sets.values[from_ + i];
      }
    }
  }

  std::size_t cost() const override { return replay_step::cost() + std::size_t{4} * count_; }

 private:
  std::uint32_t from_, to_, count_;
};

}  // namespace stan_math_like::detail
