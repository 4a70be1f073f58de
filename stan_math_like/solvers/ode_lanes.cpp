// An explicit method in a lane of a folded loop, with the steps that ode_explicit.cpp would take.
//
// The way to each time is one loop, whose turn tries a step. A lane that has arrived does not take its last step, but
// tries it again in each turn with the same result. So it waits for the lanes beside it with no mask, and the next loop
// starts from the same place. Start at `solve_in_lane`.
#include <algorithm>

#include "stan_math_like/rev/traced.hpp"
#include "stan_math_like/solvers/explicit_step.hpp"
#include "stan_math_like/values/elements.hpp"

namespace stan_math_like::detail::lang {
namespace {

using node_list = step_writer::nodes;

/// A node, for formulas.
struct term {
  term with(op code, term b, term c) const { return {graph, graph->add(code, id, b.id, c.id)}; }
  term with(op code, term b) const { return {graph, graph->add(code, id, b.id)}; }
  term apply(op code) const { return {graph, graph->add(code, id)}; }
  term number(double x) const { return {graph, graph->constant(x)}; }
  term choose(term yes, term no) const { return with(op::select, yes, no); }
  term operator!() const { return with(op::equal, number(0)); }
  void require_at_most(term limit) const { graph->append({op::require, id, limit.id}); }

  friend term operator+(term a, term b) { return a.with(op::add, b); }
  friend term operator-(term a, term b) { return a.with(op::subtract, b); }
  friend term operator*(term a, term b) { return a.with(op::multiply, b); }
  friend term operator-(double a, term b) { return b.number(a) - b; }
  friend term operator*(term a, double b) { return a * a.number(b); }
  friend term operator*(double a, term b) { return b * a; }

  scalar_graph* graph;
  scalar_id id;
};

enum class way : std::uint8_t { to_each_time, past_the_time, to_the_last_time };

/// The loop's operands are these, the joint state, the next four, and the call's inputs. Its results are the time, the
/// length and the joint state from which the next loop starts, and the joint state at the time.
enum carried : std::uint8_t { time_now, wanted_length, steps_taken, failures_in_a_row, first_of_state };
enum given : std::uint8_t { last_time, next_time, relative_limit, absolute_limit, step_limit, first_input };

term next_length(term error, term length, term fails) {
  using namespace step_control;
  const term power = fails.choose(error.number(shrinking_power), error.number(growing_power));
  const term free_change = (power * error.apply(op::log)).apply(op::exp);
  const term growth =
      safety * error.with(op::less_equal, error.number(tiny_error)).choose(error.number(most_change), free_change);
  return length * fails.choose((safety * free_change).with(op::maximum, error.number(1 / most_change)),
                               error.with(op::less, error.number(small_error)).choose(growth, error.number(1)));
}

std::shared_ptr<const loop_code> loop_to_a_time(const ode_system& system, const recorded_path& path, way how) {
  const std::size_t joint = system.joint_size(), first_given = first_of_state + joint;
  const std::size_t operands = first_given + first_input + system.local.form.inputs();
  scalar_kernel_text text(operands);
  scalar_graph& graph = text.graph;
  const auto read = [&](std::size_t cell) { return term{&graph, text.read(cell)}; };
  auto cells = static_cast<std::uint32_t>(operands);
  const auto written = [&](term x) { return text.write(cells, x.id), cells++; };

  node_list inputs, state;
  for (std::size_t cell = first_given + first_input; cell < operands; ++cell) inputs.push_back(text.read(cell));
  step_writer writer(system, path, graph, inputs);
  for (std::size_t i = 0; i < joint; ++i)
    state.push_back(writer.is_zero[i] ? scalar_graph::zero : text.read(first_of_state + i));
  const term t = read(time_now), wanted = read(wanted_length), next = read(first_given + next_time);
  const term target = how == way::past_the_time ? read(first_given + last_time) : next;
  const term length = (target - t).with(op::minimum, wanted), nothing = t.number(0), one = t.number(1);
  const step_writer::step step =
      writer.write({t.id, length.id, text.read(first_given + relative_limit), text.read(first_given + absolute_limit),
                    state, writer.slope_at(t.id, state)});

  term error = nothing;  // As in Stan, NaN counts for nothing here, and reaches the result.
  for (const scalar_id part : step.errors) error = term{&graph, part}.with(op::maximum, error);
  error = error * length;
  const term fails = one.with(op::less, error);
  const term failures = fails.choose(read(failures_in_a_row) + one, nothing);
  const term steps = read(steps_taken) + (how == way::to_each_time ? one : !fails);
  failures.require_at_most(t.number(step_control::most_failures));
  steps.require_at_most(read(first_given + step_limit));
  const term reached = length.with(op::equal, target - t).choose(target, t + length);
  const term goes_on = fails.with(op::either, t.number(step_control::negligible_time).with(op::less, next - reached));
  const term advances = goes_on.with(op::both, !fails);
  term then_wanted = next_length(error, length, fails);
  if (how == way::to_each_time) then_wanted = fails.choose(then_wanted, then_wanted.with(op::maximum, wanted));

  std::vector<std::uint32_t> then{written(advances.choose(reached, t)), written(goes_on.choose(then_wanted, wanted)),
                                  written(goes_on.choose(steps, read(steps_taken))), written(failures)};
  std::vector<std::uint32_t> results{time_now, wanted_length}, at_the_time;
  if (how == way::to_each_time) results = {written(reached), written(then_wanted)};
  const std::array<term, stages> weights = weights_within_step((next - t).with(op::divide, length));
  for (std::uint32_t i = 0; i < joint; ++i) {
    const term before{&graph, state[i]}, after{&graph, step.result[i]};
    term within = before;
    for (std::size_t j = 0; how == way::past_the_time && j < stages; ++j)
      writer.add_product(within.id, (length * weights[j]).id, step.slopes[j][i]);
    then.push_back(writer.is_zero[i] ? first_of_state + i : written(advances.choose(after, before)));
    at_the_time.push_back(
        writer.is_zero[i]
            ? first_of_state + i
            : written(how == way::past_the_time ? next.with(op::less, reached).choose(within, after) : after));
    results.push_back(how == way::to_each_time ? at_the_time.back() : first_of_state + i);
  }
  results.insert(results.end(), at_the_time.begin(), at_the_time.end());
  const std::uint32_t test = written(goes_on);
  return flat_program::loop_of(graph, cells, then, test, results);
}

/// One call of a solver, whose numbers are nodes of the lane.
class lane_solver {
 public:
  lane_solver(recording& lane, const ode_system& system, const call_inputs& call, const node_list& inputs)
      : lane_(lane),
        graph_(lane.scalars),
        system_(system),
        call_(call),
        inputs_(inputs),
        path_(*system.local.path),
        writer_(system, path_, graph_, inputs) {}

  std::vector<var> solve(const node_list& times, const reader& given_times) {
    const std::size_t joint = system_.joint_size();
    node_list from{inputs_.back(), graph_.constant(step_control::first_length)};
    const node_list start = joint_start();
    from.insert(from.end(), start.begin(), start.end());
    require_finite(inputs_.back());
    std::vector<var> states;
    for (std::size_t n = 0; n < times.size(); ++n) {
      require_finite(times[n]);
      graph_.require(n == 0 ? graph_.add(op::less, inputs_.back(), times[0])
                            : graph_.add(op::less_equal, times[n - 1], times[n]));
      const way how = system_.method == ode_method::ckrk ? way::to_each_time
                      : n + 1 < times.size()             ? way::past_the_time
                                                         : way::to_the_last_time;
      // The step that is tried again has been counted.
      node_list operands{from[0], from[1], graph_.constant(n > 0 && how != way::to_each_time ? -1 : 0),
                         scalar_graph::zero};
      operands.insert(operands.end(), from.begin() + 2, from.begin() + 2 + static_cast<std::ptrdiff_t>(joint));
      const tolerances& limits = system_.limits;
      operands.insert(operands.end(), {times.back(), times[n], graph_.datum(limits.relative),
                                       graph_.datum(limits.absolute), graph_.datum(limits.most_steps)});
      operands.insert(operands.end(), inputs_.begin(), inputs_.end());
      from = graph_.run({path_.loop(static_cast<int>(how), [&] { return loop_to_a_time(system_, path_, how); }),
                         std::move(operands)});
      require_finite(from[0]);  // So that the loop's errors are met even if nothing reads its results.
      add_states({from.end() - static_cast<std::ptrdiff_t>(joint), from.end()}, times[n], given_times.id(n), states);
    }
    return states;
  }

 private:
  void require_finite(scalar_id x) {
    graph_.require(
        graph_.add(op::less_equal, graph_.add(op::fabs, x), graph_.constant(std::numeric_limits<double>::max())));
  }

  node_list joint_start() {
    const std::size_t size = system_.size, width = system_.width;
    node_list joint(system_.joint_size(), scalar_graph::zero);
    for (std::size_t i = 0; i < size; ++i) {
      require_finite(joint[i * width] = inputs_[inputs_.size() - 1 - size + i]);
      if (system_.column_of_start(i) != function_form::no_column)
        joint[i * width + 1 + system_.column_of_start(i)] = scalar_graph::one;
    }
    if (system_.column_of_start(size) == function_form::no_column) return joint;
    const node_list slope = writer_.slope_at(inputs_.back(), joint);
    for (std::size_t i = 0; i < size; ++i) {
      scalar_id& by_time = joint[i * width + 1 + system_.column_of_start(size)];
      by_time = graph_.add(op::subtract, by_time, slope[i * width]);
    }
    return joint;
  }

  void add_states(const node_list& joint, scalar_id time, tape_id time_id, std::vector<var>& states) {
    const node_list slope = is_traced(time_id) ? writer_.slope_at(time, joint) : node_list();
    for (std::size_t first = 0; first < joint.size(); first += system_.width) {
      std::vector<recording::link> links;
      for (std::size_t c = 1; c < system_.width; ++c) {
        if (!writer_.is_zero[first + c]) links.push_back({call_.id_of_column(c - 1), joint[first + c]});
      }
      if (!slope.empty()) links.push_back({time_id, slope[first]});
      states.push_back(from_recorded(lane_.variable(joint[first], links)));
    }
  }

  recording& lane_;
  scalar_graph& graph_;
  const ode_system& system_;
  const call_inputs& call_;
  const node_list& inputs_;
  const recorded_path& path_;
  step_writer writer_;
};

bool has_one_small_path(const ode_system& system) {
  return system.method <= ode_method::ckrk && system.local.path != nullptr && system.local.form.paths().size() == 1 &&
         step_writer::operations(system, *system.local.path) > 0;
}

}  // namespace

std::size_t operations_in_a_lane(const ode_system& system) {
  // With more times than steps, most of the turns would be tries of a step that is known.
  if (!has_one_small_path(system) || system.times.size() > system.attempts) return 0;
  return system.attempts * step_writer::operations(system, *system.local.path);
}

tensor solve_in_lane(recording& lane, const ode_settings& settings, const call_inputs& inputs, const tensor& times,
                     const shape& type, function_ref<function_binder()> keep) {
  if (lane.mask != scalar_graph::one) throw cannot_record{"a branch on a parameter holds a solver"};
  const reader given_times(times);
  node_list input_nodes, time_nodes;
  for (std::size_t i = 0; i < inputs.values.size(); ++i)
    input_nodes.push_back(lane.node_of({inputs.values[i], inputs.ids[i]}));
  for (std::size_t n = 0; n < times.length(); ++n) time_nodes.push_back(lane.node_of(to_recorded(given_times[n])));
  const auto values_of = [&](const node_list& nodes) {
    std::vector<double> values(nodes.size());
    std::ranges::transform(nodes, values.begin(), [&](scalar_id node) { return lane.scalars.value(node); });
    return values;
  };
  const std::vector<double> input_values = values_of(input_nodes), time_values = values_of(time_nodes);
  std::vector<var> states;
  {
    const scoped_value<recording*> outside(this_thread.recorder, nullptr);
    ode_system system(settings, *inputs.form, input_values.data(), time_values, keep);
    system.local.find(system.slope_outputs(), {system.start(), 1, system.start_time()});
    if (!has_one_small_path(system))
      throw cannot_record{"it solves a system that is stiff, large, or branches on its state"};
    states = lane_solver(lane, system, inputs, input_nodes).solve(time_nodes, given_times);
  }
  return generate(type, [&](std::size_t i) { return states[i]; });
}

}  // namespace stan_math_like::detail::lang
