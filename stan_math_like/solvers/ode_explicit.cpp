// The methods of Dormand and Prince and of Cash and Karp. They choose their steps as Boost.Odeint does for Stan.
//
// A whole step of a small system is one kernel: all stages with the recorded function in line, the sensitivities that
// can differ from zero, and the error. Where that does not hold, and for large systems, a step goes stage by stage.
#include <algorithm>
#include <cmath>
#include <limits>

#include "stan_math_like/solvers/ode_system.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr std::size_t stages = 7;
using stage_weights = std::array<double, stages>;

/// The last stage's point is the step's result.
struct tableau {
  stage_weights times;
  std::array<stage_weights, stages> points;
  stage_weights lower_order;
  /// Then the last stage has a slope, which is also the next step's first.
  bool interpolates;

  std::size_t slopes() const { return interpolates ? stages : stages - 1; }
  double error_weight(std::size_t stage) const { return points.back()[stage] - lower_order[stage]; }
};

constexpr tableau dormand_prince{{0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1},
                                 {{{},
                                   {1. / 5},
                                   {3. / 40, 9. / 40},
                                   {44. / 45, -56. / 15, 32. / 9},
                                   {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
                                   {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
                                   {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}}},
                                 {5179. / 57600, 0, 7571. / 16695, 393. / 640, -92097. / 339200, 187. / 2100, 1. / 40},
                                 true};

constexpr tableau cash_karp{{0, 1. / 5, 3. / 10, 3. / 5, 1, 7. / 8, 1},
                            {{{},
                              {1. / 5},
                              {3. / 40, 9. / 40},
                              {3. / 10, -9. / 10, 6. / 5},
                              {-11. / 54, 5. / 2, -70. / 27, 35. / 27},
                              {1631. / 55296, 175. / 512, 575. / 13824, 44275. / 110592, 253. / 4096},
                              {37. / 378, 0, 250. / 621, 125. / 594, 0, 512. / 1771}}},
                            {2825. / 27648, 0, 18575. / 48384, 13525. / 55296, 277. / 14336, 1. / 4},
                            false};

/// Dormand and Prince's dense output, at a share of the step: Hermite's cubic, and a correction that vanishes at the
/// ends.
stage_weights weights_within_step(double share) {
  constexpr stage_weights level{-5 * 2558722523. / 11282082432,   0,
                                100 * 882725551. / 32700410799,   -25 * 443332067. / 1880347072,
                                32805 * 23143187. / 199316789632, -55 * 29972135. / 822651844,
                                10 * 7414447. / 29380423};
  constexpr stage_weights fall{-5 * 31403016. / 11282082432,    0,
                               100 * 15701508. / 32700410799,   -25 * 31403016. / 1880347072,
                               32805 * 3489224. / 199316789632, -55 * 7076736. / 822651844,
                               10 * 829305. / 29380423};
  const double left = 1 - share, bump = share * share * left * left, cubic = share * share * (3 - 2 * share);
  stage_weights weights;
  for (std::size_t j = 0; j < stages; ++j)
    weights[j] = cubic * dormand_prince.points.back()[j] + bump * (level[j] - share * fall[j]);
  weights.front() += share * left * left;
  weights.back() -= share * share * left;
  return weights;
}

/// Where a step's numbers lie. It reads the state and the first slope, and writes the other slopes, the result and the
/// error.
struct step_cells {
  enum : std::uint8_t { time, length, relative, absolute, error, state };

  std::size_t slope(std::size_t stage) const { return state + (1 + stage) * joint_size; }
  std::size_t result() const { return slope(stages); }
  std::size_t inputs() const { return result() + joint_size; }

  std::size_t joint_size;
};

class step_writer {
 public:
  step_writer(const ode_system& system, const tableau& method, const recorded_path& path)
      : system_(system),
        method_(method),
        path_(path),
        at_{system.joint_size()},
        text_(at_.inputs() + system.local.form.inputs()) {}

  /// Null if it would leave the instruction caches, or gain nothing on loops.
  static std::unique_ptr<kernel> write(const ode_system& system, const tableau& method, const recorded_path& path) {
    constexpr std::size_t most_operations = 12000;
    const std::size_t each_stage = path.operation_count(system.slope_outputs()) + system.local.form.inputs() / 8 +
                                   path.pattern.size() * (system.width - 1) + 7 * system.joint_size();
    if (6 * each_stage > most_operations) return nullptr;
    step_writer writer(system, method, path);
    writer.write_step();
    return std::make_unique<kernel>(writer.text_, system.local.form.wants_machine_code);
  }

 private:
  using nodes = std::vector<scalar_id>;
  static constexpr scalar_id zero = scalar_graph::zero;

  /// The elements of the joint state that stay zero for as long as this path holds.
  std::vector<bool> find_zeros() const {
    const std::size_t size = system_.size, width = system_.width;
    std::vector<bool> is_zero(at_.joint_size, true);
    for (std::size_t i = 0; i < size; ++i) {
      is_zero[i * width] = false;
      for (const std::size_t source : {i, size}) is_zero[i * width + 1 + system_.column_of_start(source)] = false;
    }
    for (bool spreads = width > 1; std::exchange(spreads, false);) {
      for (const jacobian_entry& entry : path_.pattern) {
        for (std::size_t c = 1; c < width; ++c) {
          const bool feeds = entry.column < size ? !is_zero[entry.column * width + c] : entry.column - size == c - 1;
          if (!feeds || !is_zero[entry.row * width + c]) continue;
          is_zero[entry.row * width + c] = false;
          spreads = true;
        }
      }
    }
    return is_zero;
  }

  nodes read(std::size_t first, const std::vector<bool>& is_zero) {
    nodes all;
    for (std::size_t i = 0; i < at_.joint_size; ++i) {
      all.push_back(is_zero[i] ? zero : text_.read(first + i));
      if (is_zero[i]) graph_.append({op::require, graph_.add(op::fabs, text_.read(first + i)), zero});
    }
    return all;
  }

  void write(std::size_t first, const nodes& all) {
    for (const scalar_id node : all) text_.write(first++, node);
  }

  void add_product(scalar_id& total, scalar_id a, scalar_id b) {
    if (a != zero && b != zero) total = graph_.add(op::multiply_add, a, b, total);
  }

  nodes slope_at(scalar_id t, const nodes& joint) {
    const std::size_t size = system_.size, width = system_.width;
    nodes operands{t, zero};
    for (std::size_t i = 0; i < size; ++i) operands.push_back(joint[i * width]);
    for (std::size_t i = 0; i < system_.local.form.inputs(); ++i) operands.push_back(text_.read(at_.inputs() + i));
    const nodes found = path_.write(graph_, system_.slope_outputs(), operands);
    nodes slope(joint.size(), zero);
    for (std::size_t i = 0; i < size; ++i) slope[i * width] = found[i];
    const std::span pattern = std::span(path_.pattern).first(found.size() - size);
    for (std::size_t k = 0; k < pattern.size(); ++k) {
      if (pattern[k].column >= size) slope[pattern[k].row * width + 1 + pattern[k].column - size] = found[size + k];
    }
    for (std::size_t k = 0; k < pattern.size(); ++k) {
      for (std::size_t c = 1; pattern[k].column < size && c < width; ++c)
        add_product(slope[pattern[k].row * width + c], found[size + k], joint[pattern[k].column * width + c]);
    }
    return slope;
  }

  void write_step() {
    const std::vector<bool> is_zero = find_zeros();
    const scalar_id length = text_.read(step_cells::length);
    const auto part_of_length = [&](double share) {
      return share == 0 ? zero : graph_.add(op::multiply, length, graph_.constant(share));
    };
    const nodes state = read(step_cells::state, is_zero);
    std::vector<nodes> slopes{read(at_.slope(0), is_zero)};
    for (std::size_t stage = 1; stage < stages; ++stage) {
      nodes point = state;
      for (std::size_t i = 0; i < point.size(); ++i) {
        for (std::size_t j = 0; j < stage; ++j)
          add_product(point[i], part_of_length(method_.points[stage][j]), slopes[j][i]);
      }
      if (stage + 1 == stages) write(at_.result(), point);
      if (stage == method_.slopes()) break;
      const scalar_id t = graph_.add(op::add, text_.read(step_cells::time), part_of_length(method_.times[stage]));
      slopes.push_back(slope_at(t, point));
      if (method_.interpolates && stage > 1) write(at_.slope(stage), slopes.back());
    }
    nodes errors;
    scalar_id total = zero;
    for (std::size_t i = 0; i < state.size(); ++i) {
      if (is_zero[i]) continue;
      scalar_id error = zero, scale = graph_.add(op::fabs, state[i]), allowed = text_.read(step_cells::absolute);
      for (std::size_t j = 0; j < slopes.size(); ++j)
        add_product(error, graph_.constant(method_.error_weight(j)), slopes[j][i]);
      add_product(scale, length, graph_.add(op::fabs, slopes[0][i]));
      add_product(allowed, text_.read(step_cells::relative), scale);
      errors.push_back(graph_.add(op::divide, graph_.add(op::fabs, error), allowed));
      total = graph_.add(op::add, total, errors.back());
    }
    graph_.append({op::require, total, total});  // The tape may know better than NaN.
    for (std::size_t k = 0; k + 1 < errors.size(); k += 2)
      errors.push_back(graph_.add(op::maximum, errors[k], errors[k + 1]));
    text_.write(step_cells::error, graph_.add(op::multiply, errors.back(), length));
  }

  const ode_system& system_;
  const tableau& method_;
  const recorded_path& path_;
  step_cells at_;
  kernel_text text_;
  scalar_graph& graph_ = text_.graph;
};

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
    const kernel* const step =
        path.step(method_.interpolates, [&] { return step_writer::write(system_, method_, path); });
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
  constexpr double safety = 0.9, most_change = 5, negligible = std::numeric_limits<double>::epsilon();
  constexpr int most_failures = 500;
  const tableau& method = system.method == ode_method::rk45 ? dormand_prince : cash_karp;
  stepper step(system, method);
  double t = system.start_time(), wanted = 0.1, steps = 0;
  int failures = 0;
  for (auto next = system.times.begin();;) {
    const double target = method.interpolates ? system.times.back() : *next;
    const double length = std::min(wanted, target - t), error = step.attempt(t, length);
    const bool fails = error > 1;
    failures = fails ? failures + 1 : 0;
    steps += !fails || !method.interpolates;
    if (failures > most_failures || steps > system.limits.most_steps) system.give_up(*next);
    if (fails) {
      wanted = length * std::max(safety * std::pow(error, -1. / 3), 1 / most_change);
      continue;
    }
    const double reached = length == target - t ? target : t + length;
    for (; *next - reached <= negligible; states += system.joint_size(), steps = 0) {
      if (*next < reached) {
        step.interpolate((*next - t) / length, states);
      } else {
        std::copy_n(step.result(), system.joint_size(), states);
      }
      if (++next == system.times.end()) return;
    }
    step.advance();
    t = reached;
    const double growth = error >= 0.5 ? 1 : safety * (error <= 1. / 3125 ? most_change : std::pow(error, -0.2));
    wanted = std::max(length * growth, method.interpolates ? 0 : wanted);
  }
}

}  // namespace stan_math_like::detail::lang
