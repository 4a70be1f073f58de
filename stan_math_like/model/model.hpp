// All that inference knows of a model. One model serves several threads at once.
//
// A std::domain_error from any call rejects that point; any other exception ends the run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stan_math_like/data/data.hpp"
#include "stan_math_like/support/rng.hpp"

namespace stan_math_like {

struct hessian_query;

namespace detail {

class replay;

/// One `sum_to_zero_matrix` among the parameters.
struct zero_sum_block {
  std::size_t free_rows;
  /// Where its free values lie in the point, column by column.
  std::vector<std::size_t> places;
};

/// A coordinate's prior, of a family with a location and a scale, as it is at one point.
struct prior_term {
  std::size_t coordinate;
  double location;
  double scale;
};

}  // namespace detail

/// Takes whole lines for the user, without the last line's end. Chains call it at the same time.
using message_sink = std::function<void(std::string_view)>;

/// Which terms a log density holds: `propto` drops constants, `jacobian` adds the transforms' adjustments.
struct density_terms {
  bool propto = true;
  bool jacobian = true;
};

/// Which blocks a draw holds besides the parameters.
struct draw_parts {
  bool transformed_parameters = true;
  bool generated_quantities = true;
};

/// One of the points that `log_densities` takes together.
struct density_query {
  std::span<const double> point;
  std::span<double> gradient{};
  double log_density = 0;
  /// What `log_density` would have thrown.
  std::exception_ptr error{};
};

/// One of the points that `write_draws` takes together.
struct draw_query {
  std::span<const double> point;
  std::span<double> draw;
  rng* random;
  /// What `write_draw` would have thrown.
  std::exception_ptr error{};
};

/// A model that leaves the rest as they are has one unconstrained vector, `x`.
class model {
 public:
  virtual ~model() = default;

  virtual std::string name() const = 0;

  /// The number of unconstrained parameters.
  virtual std::size_t dimension() const = 0;

  /// The log density at an unconstrained point. Fills `gradient` unless it is empty.
  virtual double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const = 0;

  /// The same at several points, which may share the passes over the data. All have a gradient, or none. No point's
  /// result depends on the others.
  virtual void log_densities(std::span<density_query> queries, density_terms terms) const;

  /// The recording that this thread's next gradient will try first, under the default terms, if there is one. It may
  /// end at that call.
  virtual detail::replay* gradient_replay() const { return nullptr; }

  /// Answers with exact second derivatives, as a `recorded_function` can, or returns false to have differences of the
  /// gradient taken. model/hessian.hpp asks.
  virtual bool differentiate_twice(hessian_query& /*asked*/, density_terms /*terms*/) const { return false; }

  /// The unconstrained parameters, as in CmdStan's `g_` columns.
  virtual std::vector<std::string> unconstrained_names() const;
  /// The columns of a draw, spelt and ordered as in Stan's CSV.
  virtual std::vector<std::string> column_names(draw_parts /*parts*/) const { return unconstrained_names(); }

  /// Those that have free values.
  virtual std::vector<detail::zero_sum_block> zero_sum_matrices() const { return {}; }

  /// For automatic centring, whose speed depends on the answer and whose draws stay exact with any.
  virtual std::vector<detail::prior_term> location_scale_priors(std::span<const double> /*point*/) const { return {}; }

  /// A sentence that says where the log density at `point` stops being finite; empty if the model cannot tell.
  virtual std::string find_infinite_term(std::span<const double> /*point*/) const { return ""; }

  /// Fills `draw`, one value for each of `column_names(parts)`. After an exception the rest of it is NaN.
  virtual void write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const;

  /// The same for several points, in their order.
  virtual void write_draws(std::span<draw_query> queries, draw_parts parts) const;

  /// Overwrites the entries of `point` for each parameter that `values` gives. With `require_all`, a missing one is
  /// an error. Returns whether all were given.
  virtual bool unconstrain(data_source values, std::span<double> point, bool require_all) const;
};

/// Reads the data and runs the transformed data block, whose random draws follow `seed`.
using model_factory = std::unique_ptr<model> (*)(data_source& data, std::uint64_t seed);

namespace detail {

// Generated code spells it so.
using stan_math_like::model;

/// Defined by each generated model.
std::unique_ptr<model> make_model(data_source& data, std::uint64_t seed);

}  // namespace detail
}  // namespace stan_math_like
