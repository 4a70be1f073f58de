// Runs a model's body under one context for each purpose: transformed data, the density, a draw, and reading inits.
#include "stan_math_like/program/program.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#include "stan_math_like/data/complex_data.hpp"
#include "stan_math_like/platform/context_state.hpp"
#include "stan_math_like/program/layout.hpp"
#include "stan_math_like/program/point_batches.hpp"
#include "stan_math_like/replay/hessian_query.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"
#include "stan_math_like/support/complex_names.hpp"
#include "stan_math_like/values/elements.hpp"
#include "stan_math_like/values/indexing.hpp"
#include "stan_math_like/values/messages.hpp"
#include "stan_math_like/values/prior_search.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr std::string_view whole_model = "(model)";

/// A model with fewer elements of data and parameters is one section, since the borders of more would show in its time.
constexpr std::size_t least_elements_for_sections = 2048;

/// A longer draw is made of long arrays, to which a replay would only add a copy.
constexpr std::size_t most_replayed_columns = 50000;
/// Draws that are made together repay the copy where they share a matrix that is some times larger.
constexpr std::size_t most_batched_columns = std::size_t{1} << 18, matrix_over_columns = 8;

using location_table = std::span<const char* const>;

/// Rethrows the exception in flight, as the standard type that it is, with the current location.
[[noreturn]] void rethrow_located(location_table locations) {
  const bool known = this_thread.location > 0 && this_thread.location < static_cast<int>(locations.size());
  if (!known) throw;
  const auto located = [&](const std::exception& error) {
    return concat(error.what(), " (in ", locations[this_thread.location], ')');
  };
  try {
    throw;
  } catch (const std::domain_error& error) {
    throw std::domain_error(located(error));
  } catch (const std::out_of_range& error) {
    throw std::out_of_range(located(error));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(located(error));
  } catch (const std::bad_alloc&) {
    throw std::runtime_error(located(std::runtime_error("out of memory")));
  } catch (const std::exception& error) {
    throw std::runtime_error(located(error));
  }
}

void attempt(const auto& body) {
  const tape_scope tape;
  this_thread.location = 0;
  try {
    body();
    settle_checks();
  } catch (const speculation_failed&) {
    throw;
  } catch (...) {
    const int thrown_at = this_thread.location;
    settle_checks();
    this_thread.location = thrown_at;
    throw;
  }
}

/// Runs `body`, which must be safe to start again, so that its error is the one that plain loops would meet first.
void run_guarded(location_table locations, const auto& body) {
  this_thread.lines_printed = this_thread.lines_shown = 0;
  this_thread.lifting_failed = false;
  try {
    try {
      attempt(body);
    } catch (const speculation_failed&) {
      this_thread.lines_shown = std::exchange(this_thread.lines_printed, 0);
      this_thread.lifting_failed = true;
      attempt(body);
    }
  } catch (const std::exception&) {
    rethrow_located(locations);
  }
}

class data_context final : public context {
 public:
  tensor parameter(const arg& /*first*/, const arg& /*second*/) override {
    throw std::logic_error("data has no parameters");
  }
  real real_parameter(const arg& first, const arg& second) override { return parameter(first, second)[0]; }
  void output(const arg& /*value*/) override {}
};

/// Takes the parameters from an unconstrained point, whose variables are consecutive from `first_id` unless that is 0.
class point_context : public context {
 public:
  point_context(const placed_variable* parameters, std::span<const double> point, tape_id first_id)
      : next_(parameters), point_(point), first_id_(first_id) {}

  tensor parameter(const arg& first, const arg& second) override {
    const placed_variable& v = *next_++;
    if (v.rule == constraint::free) return free_values(v);
    return constrain(v.rule, v.type, free_values(v), first, second, jacobian ? &target : nullptr);
  }

  real real_parameter(const arg& first, const arg& second) override {
    const placed_variable& v = *next_++;
    if (v.rule == constraint::free) return free_value(v.in_point.first);
    return constrain(v.rule, free_value(v.in_point.first), first, second, jacobian ? &target : nullptr);
  }

  void output(const arg& /*value*/) override {}

 protected:
  ~point_context() = default;

  const placed_variable* next_;

 private:
  var free_value(std::size_t i) const {
    return {is_traced(first_id_) ? unset_real : point_[i], first_id_ == 0 ? 0 : first_id_ + static_cast<tape_id>(i)};
  }

  tensor free_values(const placed_variable& v) const {
    if (!v.in_point.scattered.empty()) {
      return generate(v.free_type, [&](std::size_t i) { return free_value(v.in_point[i]); });
    }
    tensor result = tensor::uninitialized(v.free_type);
    if (is_traced(first_id_)) {
      const tape_id first = first_id_ + static_cast<tape_id>(v.in_point.first);
      return {v.free_type, traced_array(first, result.elements().rows(), result.elements().cols())};
    }
    std::copy_n(point_.data() + v.in_point.first, result.length(), result.writable_values());
    if (first_id_ != 0 && result.length() != 0) {
      result.elements()->first_id = first_id_ + static_cast<tape_id>(v.in_point.first);
      result.elements()->differentiable = true;
    }
    return result;
  }

  std::span<const double> point_;
  tape_id first_id_;
};

class density_context final : public point_context {
 public:
  using point_context::point_context;
};

class culprit_context final : public point_context {
 public:
  using point_context::point_context;

  tensor parameter(const arg& first, const arg& second) override {
    return seen(point_context::parameter(first, second));
  }
  real real_parameter(const arg& first, const arg& second) override {
    return seen(point_context::real_parameter(first, second));
  }

 private:
  template <typename T>
  T seen(T value) {
    culprit->look_after_parameter(target.total().val(), next_[-1].name);
    return value;
  }
};

/// Gives each variable to `write`, once it is complete.
class output_context : public point_context {
 public:
  using point_context::point_context;

  tensor parameter(const arg& first, const arg& second) override {
    return noted(point_context::parameter(first, second));
  }
  real real_parameter(const arg& first, const arg& second) override {
    return noted(point_context::real_parameter(first, second));
  }

  void output(const arg& value) override {
    settle_checks();
    ++next_;
    noted(value);
  }

  void want(draw_parts parts, rng& source) {
    random = &source;
    wants_transformed_parameters = parts.transformed_parameters || parts.generated_quantities;
    wants_generated_quantities = parts.generated_quantities;
  }

 protected:
  ~output_context() = default;
  const placed_variable* unwritten_ = next_;

 private:
  virtual void write(const placed_variable& v, const arg& given) = 0;

  template <typename T>
  T noted(T value) {
    const arg given = value;
    if (!given.is_scalar()) check_assignable(next_[-1].name, next_[-1].type, given.container().type());
    write(next_[-1], given);
    unwritten_ = next_;
    return value;
  }
};

/// Where each block's columns start; a null one is left out.
template <typename T>
using block_starts = std::array<T*, 3>;

template <typename T>
block_starts<T> starts_in(std::span<T> draw, const std::array<std::size_t, 3>& columns, draw_parts parts) {
  T* const after = draw.data() + columns[0];
  return {draw.data(), parts.transformed_parameters ? after : nullptr,
          parts.generated_quantities ? after + (parts.transformed_parameters ? columns[1] : 0) : nullptr};
}

class traced_draw_context final : public output_context {
 public:
  traced_draw_context(const placed_variable* variables, std::span<const double> point, block_starts<var> blocks)
      : output_context(variables, point, first_traced), blocks_(blocks) {}

 private:
  void write(const placed_variable& v, const arg& given) override {
    var* const columns = blocks_[static_cast<int>(v.in)];
    for (std::size_t i = 0; columns != nullptr && i < given.size(); ++i) columns[v.in_block[i]] = given[i];
  }

  block_starts<var> blocks_;
};

class draw_context : public output_context {
 public:
  draw_context(const placed_variable* variables, std::span<const double> point, block_starts<double> blocks)
      : output_context(variables, point, 0), blocks_(blocks) {}
  virtual ~draw_context() = default;

  /// If `body` fails, the variables that it has not written are blank.
  void fill(std::span<const placed_variable> variables, const auto& body) const {
    try {
      body();
    } catch (...) {
      for (const placed_variable* v = unwritten_; v != std::to_address(variables.end()); ++v) {
        double* const columns = blocks_[static_cast<int>(v->in)];
        for (std::size_t i = 0; columns != nullptr && i < v->type.size(); ++i) columns[v->in_block[i]] = unset_real;
      }
      throw;
    }
  }

 protected:
  block_starts<double> blocks_;

 private:
  void write(const placed_variable& v, const arg& given) override {
    double* const columns = blocks_[static_cast<int>(v.in)];
    if (columns == nullptr) return;
    if (given.is_scalar()) return void(columns[v.in_block[0]] = given.scalar().val());
    const double* const values = given.container().values();
    if (v.in_block.scattered.empty()) std::copy_n(values, given.size(), columns + v.in_block.first);
    for (std::size_t i = 0; i < v.in_block.scattered.size(); ++i) columns[v.in_block.scattered[i]] = values[i];
  }
};

/// Reads the parameters and the transformed parameters from a draw that has them.
class generating_context final : public draw_context {
 public:
  using draw_context::draw_context;

  tensor parameter(const arg& /*first*/, const arg& /*second*/) override {
    tensor result = tensor::uninitialized(next_->type);
    recall(result.writable_values());
    return result;
  }
  real real_parameter(const arg& /*first*/, const arg& /*second*/) override {
    double result = 0;
    recall(&result);
    return result;
  }

 private:
  void recall(double* into) {
    const placed_variable& v = *next_++;
    const double* const columns = blocks_[static_cast<int>(v.in)];
    for (std::size_t i = 0, size = v.type.size(); i < size; ++i) into[i] = columns[v.in_block[i]];
    unwritten_ = next_;
  }
};

/// A parameter that is not given keeps its place in the point, and later bounds see the value that follows from it.
class init_context final : public point_context {
 public:
  init_context(const placed_variable* parameters, std::span<double> point, data_source& values, bool require_all)
      : point_context(parameters, point, 0), point_(point), values_(values), require_all_(require_all) {}

  tensor parameter(const arg& first, const arg& second) override {
    return is_given() ? take(first, second) : point_context::parameter(first, second);
  }

  real real_parameter(const arg& first, const arg& second) override {
    return is_given() ? take(first, second)[0] : point_context::real_parameter(first, second);
  }

  bool all_given = true;

 private:
  bool is_given() {
    if (next_->type.size() == 0) return false;
    if (require_all_ || values_.contains(next_->name) || values_.contains(without_complex_part(next_->name)))
      return true;
    all_given = all_given && next_->free_type.size() == 0;
    return false;
  }

  tensor take(const arg& first, const arg& second) {
    const placed_variable& v = *next_++;
    tensor value = without_rounding(v.rule, read(values_, v.name, v.type), first, second);
    validate(v.name, value, v.rule, first, second);
    const tensor free = lang::unconstrain(v.rule, value, first, second);
    for (std::size_t i = 0; i < free.length(); ++i) point_[v.in_point[i]] = free.values()[i];
    return value;
  }

  std::span<double> point_;
  data_source& values_;
  bool require_all_;
};

void check_length(const char* what, std::size_t given, std::size_t wanted) {
  if (given != wanted) fail(what, "has ", given, " values, but the model needs ", wanted);
}

}  // namespace

bool should_lift(int count) {
  return count > 0 && prefers_graph(count) && current_settings().lift && !this_thread.lifting_failed &&
         (this_thread.recorder == nullptr || this_thread.recorder->options.lifts_loops);
}

void context::blame(statement_site site, std::span<const loop_counter> counters) {
  culprit->look_after_statement(target.total().val(), site, counters);
}

// Terms from before the section, such as Jacobians, ride along and need no plan of their own.
void placed_section::finish() {
  run_pending_terms(0);
  scope_->end();
  scope_.reset();
}

tensor read(data_source& data, const char* name, const shape& type) {
  const std::vector<std::size_t> dims(type.sizes().begin(), type.sizes().end());
  split_if_complex(data, name, dims);
  if (type.size() == 0 && !data.contains(name)) return tensor::uninitialized(type);
  data.check_dimensions(name, dims);
  tensor result = tensor::uninitialized(type);
  data.take_into(name, dims, type.kind == base::integer, type.kind == base::matrix, result.writable_values());
  lang::freeze(result);
  return result;
}

real read_real(data_source& data, const char* name) {
  split_if_complex(data, name, {});
  return data.take(name, {}, false)[0];
}

int read_int(data_source& data, const char* name) { return static_cast<int>(data.take(name, {}, true)[0]); }

struct program::state {
  const char* name;
  location_table locations;
  std::vector<placed_variable> variables = {};
  std::array<std::size_t, 3> columns = {};
  std::size_t dimension = 0;
  bool has_sections = false;
  bool sections_repay = false;
  std::size_t largest_matrix = 0;  // Among the data, in elements.
  /// For each choice of terms, without a gradient and with one.
  std::array<replayer, 8> densities = {};

  std::array<replayer, 4> draws = {};

  const replayer& draw(draw_parts parts) const {
    return draws[(parts.transformed_parameters ? 2 : 0) + (parts.generated_quantities ? 1 : 0)];
  }
  const replayer& density(density_terms terms, bool with_gradient) const {
    return densities[(terms.propto ? 4 : 0) + (terms.jacobian ? 2 : 0) + (with_gradient ? 1 : 0)];
  }

  std::span<placed_variable> block(program_block which) {
    const auto end_of = [&](const auto& before) {
      return std::partition_point(variables.begin(), variables.end(), before);
    };
    return {end_of([&](const variable& v) { return v.in < which; }),
            end_of([&](const variable& v) { return v.in <= which; })};
  }
};

program::program(const char* name, location_table locations) : state_(new state{name, locations}) {}
program::~program() = default;

std::unique_ptr<model> program::start(std::unique_ptr<program> fresh, data_source& data, std::uint64_t seed) {
  state& shared = *fresh->state_;
  run_guarded(shared.locations, [&] { fresh->read_data(data); });
  run_guarded(shared.locations, [&] {
    // Chains draw from the streams that their ids name.
    rng random(seed, ~std::uint64_t{0});
    data_context c;
    c.random = &random;
    fresh->transform_data(c);
  });
  run_guarded(shared.locations, [&] { fresh->declare_variables(); });
  for (int b = 0; b < 3; ++b) place(shared.block(static_cast<program_block>(b)));
  return fresh;
}

void program::declare_variable(const variable& declared) {
  const bool is_parameter = declared.in == program_block::parameters;
  const shape free_type = is_parameter ? free_shape(declared.rule, declared.type) : declared.type;
  state_->variables.push_back({declared, free_type, {}, {}});
  state_->columns[static_cast<int>(declared.in)] += declared.type.size();
  if (is_parameter) state_->dimension += free_type.size();
}

void program::declare_sections(std::span<const tensor* const> data) {
  std::size_t elements = state_->dimension;
  for (const tensor* x : data) {
    elements += x->length();
    if (x->type().kind == base::matrix) state_->largest_matrix = std::max(state_->largest_matrix, x->length());
  }
  state_->has_sections = true;
  state_->sections_repay = elements >= least_elements_for_sections;
}

std::string program::name() const { return state_->name; }
std::size_t program::dimension() const { return state_->dimension; }

std::vector<std::string> program::unconstrained_names() const {
  std::vector<std::string> names;
  append_names(names, state_->block(program_block::parameters), true);
  return names;
}

std::vector<std::string> program::column_names(draw_parts parts) const {
  std::vector<std::string> names;
  append_names(names, state_->block(program_block::parameters), false);
  if (parts.transformed_parameters) append_names(names, state_->block(program_block::transformed_parameters), false);
  if (parts.generated_quantities) append_names(names, state_->block(program_block::generated_quantities), false);
  return names;
}

std::vector<zero_sum_block> program::zero_sum_matrices() const {
  std::vector<zero_sum_block> blocks;
  for (const placed_variable& v : state_->block(program_block::parameters)) {
    if (v.rule != constraint::sum_to_zero || v.type.kind != base::matrix) continue;
    const std::size_t rows = v.free_type.rows();
    for (std::size_t i = 0; i < v.free_type.size(); ++i) {
      if (i % (rows * v.free_type.cols()) == 0) blocks.push_back({rows, {}});
      blocks.back().places.push_back(v.in_point[i]);
    }
  }
  return blocks;
}

var program::density_at(std::span<const double> point, tape_id first, density_terms terms) const {
  density_context c(state_->variables.data(), point, first);
  c.propto = terms.propto;
  c.jacobian = terms.jacobian;
  c.wants_transformed_parameters = c.wants_model = true;
  c.opens_sections = state_->has_sections && (state_->sections_repay || current_settings().all_sections);
  if (c.opens_sections) {
    const profile timed(whole_model, section_origin::compiler);
    run(c);
    return c.target.total();
  }
  section_scope section(whole_model, section_origin::compiler);
  run(c);
  section.end();
  return c.target.total();
}

double program::log_density(std::span<const double> point, std::span<double> gradient, density_terms terms) const {
  check_length("the point", point.size(), state_->dimension);
  if (!gradient.empty()) check_length("the gradient", gradient.size(), state_->dimension);
  const auto traced = [&](std::vector<var>& results) { results = {density_at(point, first_traced, terms)}; };
  const auto on_tape = [&](std::span<double> results, std::span<double> partials) {
    run_guarded(state_->locations, [&] {
      const tape_id first = partials.empty() ? 0 : new_variables(point.size());
      const var total = density_at(point, first, terms);
      results[0] = total.val();
      if (partials.empty()) return;
      total.grad();
      std::copy_n(adjoints() + first, partials.size(), partials.begin());
    });
  };
  double result = 0;
  state_->density(terms, !gradient.empty()).run({point, {&result, 1}, gradient, traced, on_tape});
  return result;
}

void program::log_densities(std::span<density_query> queries, density_terms terms) const {
  if (queries.empty()) return;
  const bool with_gradient = !queries[0].gradient.empty();
  const auto as_replayed = [&](density_query& next) -> std::optional<replayed_point> {
    if (next.point.size() != state_->dimension || next.gradient.size() != (with_gradient ? state_->dimension : 0))
      return std::nullopt;
    return replayed_point{next.point, {&next.log_density, 1}, next.gradient};
  };
  run_in_batch(state_->density(terms, with_gradient), queries, as_replayed, [&](density_query& next) {
    model::log_densities({&next, 1}, terms);
  });
}

replay* program::gradient_replay() const { return state_->density({}, true).first_path(); }

bool program::differentiate_twice(hessian_query& asked, density_terms terms) const {
  check_length("the point", asked.point.size(), state_->dimension);
  return state_->density(terms, true)
      .differentiate_twice(
          asked, [&](std::vector<var>& results) { results = {density_at(asked.point, first_traced, terms)}; },
          [&](std::span<double> gradient) { return log_density(asked.point, gradient, terms); });
}

replay_report program::how_it_runs(density_terms terms) const { return state_->density(terms, true).report(); }

std::vector<prior_term> program::location_scale_priors(std::span<const double> point) const {
  check_length("the point", point.size(), state_->dimension);
  std::vector<prior_term> terms;
  const prior_search priors(point, [&](std::size_t coordinate, double location, double scale) {
    terms.push_back({coordinate, location, scale});
  });
  culprit_search search(state_->locations);
  search.priors = &priors;
  run_guarded(state_->locations, [&] {
    terms.clear();
    this_thread.lines_shown = std::numeric_limits<std::size_t>::max();
    density_context c(state_->variables.data(), point, 0);
    c.propto = c.wants_transformed_parameters = c.wants_model = true;
    run(c);
  });
  return terms;
}

std::string program::find_infinite_term(std::span<const double> point) const {
  check_length("the point", point.size(), state_->dimension);
  culprit_search search(state_->locations);
  run_guarded(state_->locations, [&] {
    this_thread.lifting_failed = true;
    this_thread.lines_shown = std::numeric_limits<std::size_t>::max();
    culprit_context c(state_->variables.data(), point, 0);
    c.propto = c.jacobian = c.wants_transformed_parameters = c.wants_model = true;
    c.culprit = &search;
    run(c);
  });
  return search.finding();
}

void program::write_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const {
  const std::array<std::size_t, 3>& columns = state_->columns;
  const std::size_t before_generated = columns[0] + (parts.transformed_parameters ? columns[1] : 0);
  check_length("the point", point.size(), state_->dimension);
  check_length("the draw", draw.size(), before_generated + (parts.generated_quantities ? columns[2] : 0));
  if (draw_in_halves(point, draw, parts, random)) return;
  may_replay(draw, parts) ? replay_draw(point, draw, parts, random) : run_draw(point, draw, parts, random);
}

void program::write_draws(std::span<draw_query> queries, draw_parts parts) const {
  const std::array<std::size_t, 3>& columns = state_->columns;
  const std::size_t size =
      columns[0] + (parts.transformed_parameters ? columns[1] : 0) + (parts.generated_quantities ? columns[2] : 0);
  const bool is_whole = std::ranges::all_of(queries, [&](const draw_query& next) {
    return next.point.size() == state_->dimension && next.draw.size() == size;
  });
  const bool may_gain = size <= most_batched_columns && state_->largest_matrix >= matrix_over_columns * size &&
                        !(parts.generated_quantities && may_draw_numbers()) && !state_->draw(parts).has_refused();
  if (!is_whole || !may_gain || current_settings().batch == switch_setting::off)
    return model::write_draws(queries, parts);
  const auto as_replayed = [](draw_query& next) { return std::optional(replayed_point{next.point, next.draw, {}}); };
  run_in_batch(state_->draw(parts), queries, as_replayed, [&](draw_query& next) {
    try {
      replay_draw(next.point, next.draw, parts, *next.random);
    } catch (...) {
      next.error = std::current_exception();
    }
  });
}

void program::run_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const {
  const rng before = random;
  run_guarded(state_->locations, [&] {
    draw_context c(state_->variables.data(), point, starts_in(draw, state_->columns, parts));
    c.want(parts, random = before);
    c.fill(state_->variables, [&] { run(c); });
  });
}

bool program::may_replay(std::span<const double> draw, draw_parts parts) const {
  return draw.size() <= most_replayed_columns && !(parts.generated_quantities && may_draw_numbers());
}

void program::replay_draw(std::span<const double> point, std::span<double> draw, draw_parts parts, rng& random) const {
  const auto traced = [&](std::vector<var>& results) {
    results.resize(draw.size());
    traced_draw_context c(state_->variables.data(), point, starts_in(std::span(results), state_->columns, parts));
    c.want(parts, random);
    run(c);
  };
  const auto on_tape = [&](std::span<double> results, std::span<double> /*gradient*/) {
    run_draw(point, results, parts, random);
  };
  state_->draw(parts).run({point, draw, {}, traced, on_tape});
}

// Where only the generated quantities cannot be replayed, the rest still is.
bool program::draw_in_halves(std::span<const double> point, std::span<double> draw, draw_parts parts,
                             rng& random) const {
  const std::array<std::size_t, 3>& columns = state_->columns;
  constexpr draw_parts first_half{.generated_quantities = false};
  if (!parts.generated_quantities || !parts.transformed_parameters || !has_generated_half()) return false;
  if (may_replay(draw, parts) && !state_->draw(parts).has_refused()) return false;
  if (columns[0] + columns[1] > most_replayed_columns || state_->draw(first_half).has_refused()) return false;
  try {
    replay_draw(point, draw.first(columns[0] + columns[1]), first_half, random);
  } catch (...) {
    std::ranges::fill(draw.last(columns[2]), unset_real);
    throw;
  }
  const rng before = random;
  run_guarded(state_->locations, [&] {
    generating_context c(state_->variables.data(), point, starts_in(draw, columns, parts));
    c.want(parts, random = before);
    c.fill(state_->variables, [&] { run_generated(c); });
  });
  return true;
}

replay_report program::how_it_draws(draw_parts parts) const { return state_->draw(parts).report(); }

bool program::unconstrain(data_source values, std::span<double> point, bool require_all) const {
  check_length("the point", point.size(), state_->dimension);
  bool all_given = false;
  run_guarded(state_->locations, [&] {
    data_source unread = values;
    init_context c(state_->variables.data(), point, unread, require_all);
    run(c);
    all_given = c.all_given;
  });
  return all_given;
}

}  // namespace stan_math_like::detail::lang
