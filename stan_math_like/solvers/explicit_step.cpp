#include "stan_math_like/solvers/explicit_step.hpp"

namespace stan_math_like::detail::lang {
namespace {

constexpr scalar_id zero = scalar_graph::zero;

std::vector<bool> find_zeros(const ode_system& system, const recorded_path& path) {
  const std::size_t size = system.size, width = system.width;
  std::vector<bool> is_zero(system.joint_size(), true);
  for (std::size_t i = 0; i < size; ++i) {
    is_zero[i * width] = false;
    for (const std::size_t source : {i, size}) is_zero[i * width + 1 + system.column_of_start(source)] = false;
  }
  for (bool spreads = width > 1; std::exchange(spreads, false);) {
    for (const jacobian_entry& entry : path.pattern) {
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

}  // namespace

std::size_t step_writer::operations(const ode_system& system, const recorded_path& path) {
  constexpr std::size_t most_operations = 12000;
  const std::size_t each_stage = path.operation_count(system.slope_outputs()) + system.local.form.inputs() / 8 +
                                 path.pattern.size() * (system.width - 1) + 7 * system.joint_size();
  return 6 * each_stage > most_operations ? 0 : 6 * each_stage;
}

step_writer::step_writer(const ode_system& system, const recorded_path& path, scalar_graph& graph, nodes inputs)
    : is_zero(find_zeros(system, path)), system_(system), path_(path), graph_(graph), inputs_(std::move(inputs)) {}

void step_writer::add_product(scalar_id& total, scalar_id a, scalar_id b) {
  if (a != zero && b != zero) total = graph_.add(op::multiply_add, a, b, total);
}

step_writer::nodes step_writer::slope_at(scalar_id time, const nodes& joint) {
  const std::size_t size = system_.size, width = system_.width;
  nodes operands{time, zero};
  for (std::size_t i = 0; i < size; ++i) operands.push_back(joint[i * width]);
  operands.insert(operands.end(), inputs_.begin(), inputs_.end());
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

step_writer::step step_writer::write(const start& from) {
  const tableau& method = tableau_of(system_.method);
  const auto part_of_length = [&](double share) {
    return share == 0 ? zero : graph_.add(op::multiply, from.length, graph_.constant(share));
  };
  step made{{from.slope}, {}, {}};
  for (std::size_t stage = 1; stage < stages; ++stage) {
    made.result = from.state;
    for (std::size_t i = 0; i < from.state.size(); ++i) {
      for (std::size_t j = 0; j < stage; ++j)
        add_product(made.result[i], part_of_length(method.points[stage][j]), made.slopes[j][i]);
    }
    if (stage == method.slopes()) break;
    made.slopes.push_back(slope_at(graph_.add(op::add, from.time, part_of_length(method.times[stage])), made.result));
  }
  for (std::size_t i = 0; i < from.state.size(); ++i) {
    if (is_zero[i]) continue;
    scalar_id error = zero, scale = graph_.add(op::fabs, from.state[i]), allowed = from.absolute;
    for (std::size_t j = 0; j < made.slopes.size(); ++j)
      add_product(error, graph_.constant(method.error_weight(j)), made.slopes[j][i]);
    add_product(scale, from.length, graph_.add(op::fabs, from.slope[i]));
    add_product(allowed, from.relative, scale);
    made.errors.push_back(graph_.add(op::divide, graph_.add(op::fabs, error), allowed));
  }
  return made;
}

}  // namespace stan_math_like::detail::lang
