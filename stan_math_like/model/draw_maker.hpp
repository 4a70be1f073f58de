// Turns unconstrained points into the values of the variables that the user wants written.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/model/initialize.hpp"
#include "stan_math_like/model/model.hpp"
#include "stan_math_like/support/function_ref.hpp"

namespace stan_math_like::detail {

/// The stream of chain or path `id`, which is below 2^32.
inline rng method_stream(std::uint64_t seed, std::uint64_t id) { return rng(seed, id + 1); }

/// That of its generated quantities. A `standalone` run with a chain's seed must not repeat the chain's numbers.
inline rng draw_stream(std::uint64_t seed, std::uint64_t id, bool standalone) {
  return rng(seed, (std::uint64_t{standalone ? 2U : 1U} << 33) + id);
}

/// Names of whole variables. With both empty, all are written.
struct variable_choice {
  std::vector<std::string> keep;
  std::vector<std::string> drop;
  bool generated_only = false;
};

/// A block of which nothing is wanted is not run.
class draw_maker {
 public:
  /// `random` serves the generated quantities alone, so that what is written never changes a method's course. Throws
  /// std::invalid_argument if the choice names no variable of the model.
  draw_maker(const model& target, const variable_choice& choice, rng random, message_sink say);

  const std::vector<std::string>& names() const { return names_; }
  /// `leading`, then `names`.
  std::vector<std::string> header(std::vector<std::string> leading) const;

  /// Valid until the next call. If the model rejects the point, the user is told and what it did not reach is NaN.
  std::span<const double> operator()(std::span<const double> point);

  /// The same for `count` points, which share the passes over the data. `take` gets them in order, and says whether to
  /// go on; false if it said no. With `stream_of`, each point has its own random numbers.
  bool for_each(std::size_t count, function_ref<std::vector<double>(std::size_t)> point_at,
                function_ref<bool(std::size_t, std::span<const double>)> take,
                const std::function<rng(std::size_t)>& stream_of = {});

  /// The most that `for_each` makes at once.
  static constexpr std::size_t batch_size = 4;

  rng& random() { return random_; }

 private:
  std::span<const double> chosen(std::span<double> all) const;

  const model& target_;
  rng random_;
  message_sink say_;
  draw_parts parts_;
  std::vector<std::string> names_;
  std::vector<std::size_t> columns_;  // Where each name's value is in `values_`, rising.
  std::vector<double> values_;
  std::vector<double> batch_;
};

}  // namespace stan_math_like::detail
