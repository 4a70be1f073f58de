// One system by an explicit method. A whole step of a small one is a kernel. Where that does not hold, and for large
// systems, a step goes stage by stage.
#include <algorithm>
#include <cmath>

#include "stan_math_like/solvers/explicit_step.hpp"

namespace stan_math_like::detail::lang {
namespace {

/// Where a step's numbers lie. It reads the state and the first slope, and writes the other slopes, the result and the
/// error.
struct step_cells {
  enum : std::uint8_t { time, length, relative, absolute, error, state };

  std::size_t slope(std::size_t stage) const { return state + (1 + stage) * joint_size; }
  std::size_t result() const { return slope(stages); }
  std::size_t inputs() const { return result() + joint_size; }

  std::size_t joint_size;
};

/// Null if the system is too large for one.
std::unique_ptr<kernel> kernel_of_step(const ode_system& system, const recorded_path& path) {
  using nodes = step_writer::nodes;
  if (step_writer::operations(system, path) == 0) return nullptr;
  const step_cells at{system.joint_size()};
  scalar_kernel_text text(at.inputs() + system.local.form.inputs());
  scalar_graph& graph = text.graph;
  nodes inputs;
  for (std::size_t cell = at.inputs(); cell < text.cell_count(); ++cell) inputs.push_back(text.read(cell));
  step_writer writer(system, path, graph, inputs);
  const auto read = [&](std::size_t first) {
    nodes all;
    for (std::size_t i = 0; i < at.joint_size; ++i) {
      all.push_back(writer.is_zero[i] ? scalar_graph::zero : text.read(first + i));
      if (writer.is_zero[i]) graph.append({op::require, graph.add(op::fabs, text.read(first + i)), scalar_graph::zero});
    }
    return all;
  };
  const auto write = [&](std::size_t first, const nodes& all) {
    for (const scalar_id node : all) text.write(first++, node);
  };
  auto [slopes, result, errors] =
      writer.write({text.read(step_cells::time), text.read(step_cells::length), text.read(step_cells::relative),
                    text.read(step_cells::absolute), read(step_cells::state), read(at.slope(0))});
  write(at.result(), result);
  for (std::size_t stage = 2; tableau_of(system.method).interpolates && stage < stages; ++stage)
    write(at.slope(stage), slopes[stage]);
  scalar_id total = scalar_graph::zero;
  for (const scalar_id error : errors) total = graph.add(op::add, total, error);
  graph.append({op::require, total, total});  // The tape may know better than NaN.
  for (std::size_t k = 0; k + 1 < errors.size(); k += 2)
    errors.push_back(graph.add(op::maximum, errors[k], errors[k + 1]));
  text.write(step_cells::error, graph.add(op::multiply, errors.back(), text.read(step_cells::length)));
  return std::make_unique<kernel>(text, system.local.form.wants_machine_code);
}

class stepper {
 public:
  stepper(ode_system& system, const tableau& method)
      : system_(system), method_(method), at_{system.joint_size()}, plain_(at_.inputs()), cells_(plain_.data()) {
    cells_[step_cells::relative] = system.limits.relative;
    cells_[step_cells::absolute] = system.limits.absolute;
    system.joint_start(cells_ + step_cells::state);
  }

  /// The greatest error, as a share of what the tolerances allow. How it is found depends on no earlier call.
  double attempt(double t, double length) {
    if (!std::exchange(has_slope_, true)) system_.joint_slope(t, cells_ + step_cells::state, cells_ + at_.slope(0));
    cells_[step_cells::time] = t;
    cells_[step_cells::length] = length;
    if (const recorded_path* const tried = system_.local.path; !run_kernel(tried)) {
      run_stages(t, length);
      if (system_.local.path != tried) run_kernel(system_.local.path);
    }
    return cells_[step_cells::error];
  }

  const double* result() const { return cells_ + at_.result(); }

  void interpolate(double share, double* out) const {
    std::copy_n(cells_ + step_cells::state, at_.joint_size, out);
    add_slopes(weights_within_step(share), out);
  }

  void advance() {
    std::copy_n(result(), at_.joint_size, cells_ + step_cells::state);
    has_slope_ = method_.interpolates;
    if (has_slope_) std::copy_n(cells_ + at_.slope(stages - 1), at_.joint_size, cells_ + at_.slope(0));
  }

 private:
  void add_slopes(const stage_weights& weights, double* __restrict total) const {
    for (std::size_t j = 0; j < stages; ++j) {
      if (weights[j] == 0) continue;
      const double weight = cells_[step_cells::length] * weights[j];
      const double* __restrict const slope = cells_ + at_.slope(j);
      for (std::size_t i = 0; i < at_.joint_size; ++i) total[i] += weight * slope[i];
    }
  }

  /// Leaves the error of the stages where it is.
  void move_to(double* cells) {
    std::copy_n(cells_, step_cells::error, cells);
    std::copy_n(cells_ + step_cells::state, 2 * at_.joint_size, cells + step_cells::state);
    cells_ = cells;
  }

  bool load(const recorded_path& path) {
    const kernel* const step = path.step(method_.interpolates, [&] { return kernel_of_step(system_, path); });
    if (step == nullptr) return false;
    move_to(registers_.emplace(*step).cells());
    std::copy_n(system_.local.inputs, system_.local.form.inputs(), cells_ + at_.inputs());
    loaded_ = &path;
    return true;
  }

  bool run_kernel(const recorded_path* path) {
    if (path != loaded_) unload();
    if (path != nullptr && (path == loaded_ || load(*path)) && registers_->run()) return true;
    unload();
    return false;
  }

  void unload() {
    if (std::exchange(loaded_, nullptr) != nullptr) move_to(plain_.data());
  }

  void run_stages(double t, double length) {
    const double *const state = cells_ + step_cells::state, *const slope = cells_ + at_.slope(0);
    double* const point = cells_ + at_.result();
    for (std::size_t stage = 1; stage < stages; ++stage) {
      std::copy_n(state, at_.joint_size, point);
      add_slopes(method_.points[stage], point);
      if (stage < method_.slopes())
        system_.joint_slope(t + method_.times[stage] * length, point, cells_ + at_.slope(stage));
    }
    double* const errors = cells_ + at_.slope(1);  // Neither the error nor the dense output needs that slope.
    stage_weights weights;
    for (std::size_t j = 0; j < stages; ++j) weights[j] = method_.error_weight(j);
    std::fill_n(errors, at_.joint_size, 0.0);
    add_slopes(weights, errors);
    double greatest = 0;  // As in Stan, NaN counts for nothing here, and reaches the result.
    for (std::size_t i = 0; i < at_.joint_size; ++i) {
      const double scale = std::fabs(state[i]) + length * std::fabs(slope[i]);
      greatest = std::max(greatest, std::fabs(errors[i]) / (system_.limits.absolute + system_.limits.relative * scale));
    }
    cells_[step_cells::error] = greatest;
  }

  ode_system& system_;
  const tableau& method_;
  step_cells at_;
  workspace plain_;
  std::optional<kernel::registers> registers_;
  const recorded_path* loaded_ = nullptr;  // Then the cells are in `registers_`, and otherwise in `plain_`.
  double* cells_;
  bool has_slope_ = false;
};

}  // namespace

void integrate_explicitly(ode_system& system, double* states) {
  using namespace step_control;
  const tableau& method = tableau_of(system.method);
  stepper step(system, method);
  double t = system.start_time(), wanted = first_length, steps = 0;
  int failures = 0;
  for (auto next = system.times.begin();;) {
    const double target = method.interpolates ? system.times.back() : *next;
    const double length = std::min(wanted, target - t), error = step.attempt(t, length);
    const bool fails = error > 1;
    ++system.attempts;
    failures = fails ? failures + 1 : 0;
    steps += !fails || !method.interpolates;
    if (failures > most_failures || steps > system.limits.most_steps) system.give_up(*next);
    if (fails) {
      wanted = length * std::max(safety * std::pow(error, shrinking_power), 1 / most_change);
      continue;
    }
    const double reached = length == target - t ? target : t + length;
    for (; *next - reached <= negligible_time; states += system.joint_size(), steps = 0) {
      if (*next < reached) {
        step.interpolate((*next - t) / length, states);
      } else {
        std::copy_n(step.result(), system.joint_size(), states);
      }
      if (++next == system.times.end()) return;
    }
    step.advance();
    t = reached;
    const double growth =
        error >= small_error ? 1 : safety * (error <= tiny_error ? most_change : std::pow(error, growing_power));
    wanted = std::max(length * growth, method.interpolates ? 0 : wanted);
  }
}

}  // namespace stan_math_like::detail::lang
