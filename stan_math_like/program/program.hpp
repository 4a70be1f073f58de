// The base class of every generated model, and the state of one run of its body.
//
// A model gives its variables and one body. From these come the names, the log density, the draws and the inverse
// transform. Errors leave with the Stan location appended, and a failed lifted loop makes the run start again unlifted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stan_math_like/model/model.hpp"
#include "stan_math_like/replay/replayer.hpp"
#include "stan_math_like/runtime/checks.hpp"
#include "stan_math_like/schedule/section.hpp"
#include "stan_math_like/transforms/constraints.hpp"
#include "stan_math_like/values/culprit.hpp"

namespace stan_math_like::detail::lang {

/// Whether a loop of `count` iterations should run as array expressions.
bool should_lift(int count);

/// A variable of the data block, frozen.
tensor read(data_source& data, const char* name, const shape& type);
real read_real(data_source& data, const char* name);
int read_int(data_source& data, const char* name);

enum class program_block : std::uint8_t { parameters, transformed_parameters, generated_quantities };

/// A tuple is declared leaf by leaf, as "t.1" and "t.2.1". A leaf's type has the dimensions of the arrays around it
/// first, and `tuple_ranks` says how many of them stand before each dot.
struct variable {
  program_block in;
  const char* name;
  shape type;
  constraint rule = constraint::free;
  std::vector<int> tuple_ranks = {};
};

class context {
 public:
  /// The next parameter, given the expressions in its angle brackets.
  virtual tensor parameter(const arg& first = none, const arg& second = none) = 0;
  virtual real real_parameter(const arg& first = none, const arg& second = none) = 0;
  /// The next transformed parameter or generated quantity, once its block has ended.
  virtual void output(const arg& value) = 0;

  /// For `~` and `_lupdf`: bit i of `variable_arguments` says that argument i is not data.
  kept_terms kept(kept_terms variable_arguments) const { return propto ? variable_arguments : all_terms; }

  /// After a statement that adds to the target, if `culprit` is set.
  [[gnu::cold]] void blame(statement_site site, std::span<const loop_counter> counters);
  void blame(statement_site site, std::initializer_list<loop_counter> counters) { blame(site, std::span(counters)); }

  running_sum target;
  culprit_search* culprit = nullptr;
  rng* random = nullptr;  // Set in transformed data and generated quantities.
  bool propto = false;
  bool jacobian = false;
  bool wants_transformed_parameters = false;
  bool wants_model = false;
  bool wants_generated_quantities = false;
  bool opens_sections = false;

 protected:
  ~context() = default;
};

/// The sections that the compiler placed, one after another.
class placed_section {
 public:
  explicit placed_section(const context& c) : opens_(c.opens_sections) {}

  void start(const char* name) {
    if (opens_) scope_.emplace(name, section_origin::compiler);
  }
  void end() {
    if (opens_) finish();
  }

 private:
  void finish();

  bool opens_;
  std::optional<section_scope> scope_;
};

class program : public model {
 public:
  /// Reads the data and runs the transformed data block.
  static std::unique_ptr<model> start(std::unique_ptr<program> fresh, data_source& data, std::uint64_t seed);

  ~program() override;

  std::string name() const final;
  std::size_t dimension() const final;
  std::vector<std::string> unconstrained_names() const final;
  std::vector<std::string> column_names(draw_parts parts) const final;
  bool differentiate_twice(hessian_query& asked, density_terms terms) const final;
  std::vector<zero_sum_block> zero_sum_matrices() const final;
  double log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const final;
  void log_densities(std::span<density_query> queries, density_terms terms) const final;
  replay* gradient_replay() const final;
  std::vector<prior_term> location_scale_priors(std::span<const double> point) const final;
  std::string find_infinite_term(std::span<const double> point) const final;
  void write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const final;
  void write_draws(std::span<draw_query> queries, draw_parts parts) const final;
  bool unconstrain(data_source values, std::span<double> point, bool require_all) const final;

  /// For this thread's gradients.
  replay_report how_it_runs(density_terms terms = {}) const;
  replay_report how_it_draws(draw_parts parts) const;

 protected:
  /// `locations[this_thread.location]` reads "'model.stan', line 3, column 2". Entry 0 stands for no place.
  program(const char* name, std::span<const char* const> locations);

  /// For `declare_variables`, in the program's order.
  void declare_variable(const variable& declared);
  /// After the variables, in a program with placed sections: its arrays of data, whose size decides if they are opened.
  void declare_sections(std::span<const tensor* const> data);
  void declare_sections(std::initializer_list<const tensor*> data) { declare_sections(std::span(data)); }

 private:
  virtual void read_data(data_source& data) = 0;
  /// May run twice.
  virtual void transform_data(context& c) = 0;
  virtual void declare_variables() = 0;
  virtual void run(context& c) const = 0;
  /// A back end may know that the generated quantities draw no random numbers, and may run them alone. `c` then gives
  /// the transformed parameters as parameters.
  virtual bool may_draw_numbers() const { return true; }
  virtual bool has_generated_half() const { return false; }
  virtual void run_generated(context& /*c*/) const {}

  /// The point's variables are consecutive from `first`, unless that is 0.
  var density_at(std::span<const double> point, tape_id first, density_terms terms) const;
  bool may_replay(std::span<const double> draw, draw_parts parts) const;
  void replay_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const;
  /// False if the whole draw must still be made.
  bool draw_in_halves(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const;
  void run_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const;

  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace stan_math_like::detail::lang
