// Computes variables from the parameters of each draw of a run, and hands them on column by column.
//
// A draw's random numbers depend on the seed, its chain and its number alone, so each pass sees the same sample.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/draws/fitted_points.hpp"
#include "stan_math_like/model/draw_maker.hpp"
#include "tools/cli/stored_run.hpp"
#include "tools/compiler/form/ast.hpp"

namespace stan_math_like::detail::cli {

/// A model with the draws of a run after its warm-up. They are numbered chain after chain, each cut to the shortest.
class fitted_model {
 public:
  /// `seed` is that of the generated quantities. `say` hears of each draw that the model rejects.
  fitted_model(const stored_run& run, std::shared_ptr<const compiler::program> form, data_source& data,
               std::uint64_t seed, message_sink say);

  std::string name() const { return target_->name(); }
  std::size_t chains() const { return chains_.size(); }
  std::size_t length() const { return length_; }
  std::size_t draws() const { return chains() * length_; }

  /// Sets the variables to compute, and returns the number of their columns. With none, no maker may be made.
  std::size_t choose(const std::vector<std::string>& variables);

  /// One for each thread.
  draw_maker new_maker() const { return {*target_, choice_, rng(seed_), say_}; }
  /// `take` gets `count` draws from `first` on, each with its number, as in `draw_maker::for_each`.
  bool for_draws(std::size_t first, std::size_t count, draw_maker& maker,
                 function_ref<bool(std::size_t, std::span<const double>)> take) const;
  /// As "draw 7 of chain 2".
  std::string place_of(std::size_t draw) const;

 private:
  std::unique_ptr<model> target_;
  std::deque<fitted_points> chains_;
  std::size_t length_;
  variable_choice choice_;
  std::uint64_t seed_;
  message_sink say_;
};

/// The most draws that `take` gets at once.
inline constexpr std::size_t draws_in_a_batch = 64;

/// Gets a column's values in some draws, from `first_draw` on. Each column gets its draws in order. Threads call it at
/// once, for different columns.
using column_sink = std::function<void(std::size_t column, std::size_t first_draw, std::span<const double> values)>;

/// One pass over the draws, for `count` of the chosen columns. `take` gets them numbered from `first` as 0.
void sweep_draws(const fitted_model& fitted, std::size_t first, std::size_t count, const column_sink& take);

/// How many of `columns` to take in one pass, if each needs so much memory.
std::size_t columns_in_a_pass(std::size_t columns, std::size_t bytes_for_each, int megabytes);

}  // namespace stan_math_like::detail::cli
