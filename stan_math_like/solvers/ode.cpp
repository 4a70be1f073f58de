// Checks an ODE or a DAE and integrates it. The sensitivities go on the tape, or stay in a step of the thread's
// recording.
#include <algorithm>
#include <cmath>

#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/runtime/recorded_call.hpp"
#include "stan_math_like/solvers/ode_system.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

const char* name_of(const ode_problem& problem) {
  constexpr const char* names[] = {"ode_rk45", "ode_ckrk", "ode_adams", "ode_bdf", "dae"};
  return problem.adjoint != nullptr ? "ode_adjoint_tol_ctl" : names[static_cast<int>(problem.method)];
}

void require(const char* name, const char* what, double x, bool holds, const char* must_be) {
  if (!holds) fail<std::domain_error>(name, what, " is ", x, ", but must be ", must_be);
}

void require_finite(const char* name, const char* what, std::span<const double> all) {
  for (const double x : all) require(name, what, x, std::isfinite(x), "finite");
}

/// What `ode_system` cannot check, as it sees neither the types nor the frozen data.
void check_dae(const char* name, const ode_problem& problem, const user_call& residual) {
  if (problem.start_slope->length() != problem.start.length()) {
    fail(name, "the initial state has ", problem.start.length(), " elements, but its derivative has ",
         problem.start_slope->length());
  }
  for (const arg& leaf : residual.leaves) {
    if (!leaf.is_scalar() && !leaf.is_integer() && leaf.container().elements().is_data())
      require_finite(name, "an argument of the function", {leaf.container().values(), leaf.size()});
  }
}

/// The joint states at all times; and after them, if the times vary, the slopes there.
class ode_solution {
 public:
  ode_solution(const function_form& form, std::size_t times, bool times_vary)
      : rows_(times * form.results), width_(1 + form.columns()), numbers_(rows_ * (width_ + times_vary)) {}

  void find(ode_system& system) {
    double* const states = numbers_.data();
    if (system.method == ode_method::dae) return integrate_dae(system, states);
    system.method <= ode_method::ckrk ? integrate_explicitly(system, states) : integrate_implicitly(system, states);
    for (std::size_t n = 0; times_vary() && n < system.times.size(); ++n) {
      system.local.find(outputs::values, {row(n * system.size), width_, system.times[n]});
      std::copy_n(system.local.value, system.size, states + rows_ * width_ + n * system.size);
    }
  }

  std::size_t rows() const { return rows_; }
  bool times_vary() const { return numbers_.size() > rows_ * width_; }
  const double* row(std::size_t i) const { return numbers_.data() + i * width_; }
  double by_time(std::size_t i) const { return numbers_[rows_ * width_ + i]; }

 private:
  std::size_t rows_, width_;
  pooled_vector<double> numbers_;
};

/// Its cells are the inputs, the times and a DAE's initial derivative, and elsewhere the results.
class ode_step final : public replay_step {
 public:
  ode_step(recording& into, const ode_settings& settings, const call_inputs& inputs, const ode_problem& problem,
           function_binder binder)
      : settings_(settings),
        form_(inputs.form),
        binder_(std::move(binder)),
        times_(problem.times.length()),
        slopes_(problem.start_slope != nullptr ? form_->results : 0),
        solution_(*form_, times_, slopes_ == 0 && is_traced(problem.times.elements()) && into.options.wants_gradient),
        is_careful_(into.options.is_careful) {
    std::vector<recorded_value> operands;
    for (std::size_t i = 0; i < inputs.values.size(); ++i) operands.push_back({inputs.values[i], inputs.ids[i]});
    for (std::size_t n = 0; n < times_; ++n) operands.push_back(to_recorded(problem.times[n]));
    for (std::size_t i = 0; i < slopes_; ++i) operands.push_back(to_recorded((*problem.start_slope)[i]));
    first_input_ = into.cells_with(operands);
    first_result = into.new_cells(solution_.rows());
  }

  bool forward(cell_memory cells) override {
    const double* const inputs = cells.values + first_input_;
    const auto keep = [this] { return binder_; };
    const double* const times = inputs + form_->inputs();
    ode_system system(settings_, *form_, inputs, {times, times_}, keep, {times + times_, slopes_});
    solution_.find(system);
    if (cost_ == 0) estimate(system);
    for (std::size_t i = 0; i < solution_.rows(); ++i) cells.values[first_result + i] = solution_.row(i)[0];
    return true;
  }

  void reverse(cell_memory cells) override {
    double* const by_input = cells.adjoints + first_input_;
    for (std::size_t i = 0; i < solution_.rows(); ++i) {
      const double weight = cells.adjoints[first_result + i];
      if (weight == 0) continue;
      const double* sensitivity = solution_.row(i);
      for (const std::size_t input : form_->first_input_of) by_input[input] += weight * *++sensitivity;
      if (solution_.times_vary()) by_input[form_->inputs() + i / form_->results] += weight * solution_.by_time(i);
    }
  }

  std::size_t cost() const override { return cost_; }
  std::size_t operations_in_a_lane() const override { return is_careful_ ? 0 : in_a_lane_; }

  std::uint32_t first_result;

 private:
  void estimate(const ode_system& system) {
    constexpr std::size_t usual_implicit_steps = 200, for_each_element = 400;
    cost_ = (system.attempts > 0 ? system.attempts : usual_implicit_steps) * system.joint_size() * for_each_element;
    in_a_lane_ = lang::operations_in_a_lane(system);
  }

  std::uint32_t first_input_;
  ode_settings settings_;
  std::shared_ptr<function_form> form_;
  function_binder binder_;
  std::size_t times_, slopes_;
  ode_solution solution_;
  bool is_careful_;
  std::size_t cost_ = 0, in_a_lane_ = 0;  // At the first point.
};

}  // namespace

ode_system::ode_system(const ode_settings& settings, function_form& form, const double* inputs,
                       std::span<const double> times, function_ref<function_binder()> keep,
                       std::span<const double> start_slope)
    : ode_settings(settings),
      local(name, form, inputs, keep),
      times(times),
      start_slope(start_slope),
      size(form.results),
      width(form.wanted == derivatives::adjoint ? 1 : 1 + form.columns()) {
  require_finite(name, "the initial state", {start(), size});
  require_finite(name, "the initial derivative", start_slope);
  if (method == ode_method::dae) require_finite(name, "an argument of the function", {inputs, start()});
  require(name, "the initial time", start_time(), std::isfinite(start_time()), "finite");
  for (std::size_t i = 0; i < times.size(); ++i) {
    const bool is_later = i == 0 ? times[i] > start_time() : times[i] >= times[i - 1];
    require(name, "a time", times[i], std::isfinite(times[i]) && is_later, "finite and after the one before it");
  }
  require(name, "relative_tolerance", limits.relative, rules::positive_finite.allows(limits.relative),
          "positive finite");
  require(name, "absolute_tolerance", limits.absolute, rules::positive_finite.allows(limits.absolute),
          "positive finite");
  require(name, "max_num_steps", limits.most_steps, limits.most_steps >= 1, "positive");
}

void ode_system::joint_start(double* joint) {
  std::fill_n(joint, joint_size(), 0.0);
  for (std::size_t i = 0; i < size; ++i) {
    joint[i * width] = start()[i];
    if (width > 1 && column_of_start(i) != function_form::no_column) joint[i * width + 1 + column_of_start(i)] = 1;
  }
  if (width == 1 || method == ode_method::dae || column_of_start(size) == function_form::no_column) return;
  // Starting later is starting from a state that is that much further back.
  local.find(outputs::values, {start(), 1, start_time()});
  for (std::size_t i = 0; i < size; ++i) joint[i * width + 1 + column_of_start(size)] -= local.value[i];
}

void ode_system::joint_slope(double t, const double* joint, double* slope) {
  local.find(slope_outputs(), {joint, width, t});
  if (width > 1) {
    std::fill_n(slope, joint_size(), 0.0);
    const double* next = local.partials;
    const std::size_t states = local.form.size;
    for (const jacobian_entry& entry : local.pattern) {
      const double partial = *next++;
      double* __restrict const row = slope + entry.row * width;
      if (entry.column >= states) {
        row[1 + entry.column - states] += partial;
      } else {
        const double* __restrict const other = joint + entry.column * width;
        for (std::size_t c = 1; c < width; ++c) row[c] += partial * other[c];
      }
    }
  }
  for (std::size_t i = 0; i < size; ++i) slope[i * width] = local.value[i];
}

void ode_system::give_up(double target_time) const {
  fail<std::domain_error>(name, "failed to integrate to the time ", target_time, " within the tolerances and ",
                          limits.most_steps, " steps");
}

tensor half_of(const tensor& both, std::size_t which) {
  const std::size_t size = both.length() / 2;
  const reader all(both);
  return generate(line_of(base::vector, size), [&](std::size_t i) { return all[which * size + i]; });
}

tensor solve_ode(const ode_problem& problem, const user_call& slope) {
  recording* const into = this_thread.recorder;
  if (into != nullptr && (slope.recordings == nullptr || problem.adjoint != nullptr))
    throw cannot_record{"it solves an ODE that needs the tape"};
  const ode_settings settings{name_of(problem), problem.method, problem.limits};
  const std::size_t size = problem.start.length(), count = problem.times.length();
  const reader times(problem.times);
  // A DAE's times are data, and its solution does not move with its initial derivative, which only picks a branch.
  const bool is_dae = problem.method == ode_method::dae;
  const arg unseen[] = {problem.start, problem.start_time};
  const derivatives wanted = problem.adjoint != nullptr           ? derivatives::adjoint
                             : problem.method <= ode_method::ckrk ? derivatives::if_columns
                                                                  : derivatives::always;
  const shape state = is_dae ? line_of(base::vector, 2 * size) : problem.start.type();
  if (is_dae) carried_values(problem.start_slope->elements());
  const call_inputs inputs(slope, {state, size, wanted, unseen});
  if (size == 0 || count == 0) fail(settings.name, "the state and the times must not be empty");
  if (is_dae) check_dae(settings.name, problem, slope);
  if (problem.adjoint != nullptr) return solve_by_adjoint(problem, inputs, slope.keep);

  const shape type = problem.start.type().with_leading(static_cast<int>(count));
  if (into != nullptr && into->is_lane()) {
    if (is_dae) throw cannot_record{"it solves a DAE"};
    return solve_in_lane(*into, settings, inputs, problem.times, type, slope.keep);
  }
  if (into != nullptr) {
    auto step = std::make_unique<ode_step>(*into, settings, inputs, problem, slope.keep());
    const std::uint32_t first = step->first_result;
    into->run_step(std::move(step));
    if (std::ranges::none_of(inputs.ids, [](tape_id id) { return is_traced(id); }) &&
        !is_traced(problem.times.elements()) && !(is_dae && is_traced(problem.start_slope->elements()))) {
      into->steps.back().reset();
      return {type, array::copy_of(into->cells().values + first, type.size(), 1)};
    }
    return {type, traced_array(into->variables_in(first, type.size()), type.size(), 1)};
  }
  ode_solution solution(*inputs.form, count, !is_dae && times.has_variables());
  {
    ode_system system(settings, *inputs.form, inputs.values.data(), {problem.times.values(), count}, slope.keep,
                      is_dae ? std::span(problem.start_slope->values(), size) : std::span<const double>());
    solution.find(system);
  }
  return generate(type, [&](std::size_t i) {
    scalar_node entry;
    entry.value = solution.row(i)[0];
    for (std::size_t c = 0; c < inputs.form->columns(); ++c)
      entry.depend_on(inputs.id_of_column(c), solution.row(i)[1 + c]);
    if (solution.times_vary()) entry.depend_on(times.id(i / size), solution.by_time(i));
    return entry.result();
  });
}

}  // namespace stan_math_like::detail::lang
